#pragma once

#include "hwmodels/l1/l1_cache.hpp"
#include "sim/sampling/crowd_meter.hpp"
#include "sim/sampling/wave_walk.hpp"

namespace memwarp {

/// Gathers evidence. Every wave, timed or not, goes through caches of the survey's own, with no time, so that
/// like is compared with like.
class Survey {
 public:
  /// Nothing of the launch may have been timed yet. Blocks are counted by `counter` on the way.
  Survey(const TimedGpu& gpu, AccessCounter& counter);
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;

  /// Also fills in the wave's `reaches_l2`.
  void add(Wave& wave, WaveWalk& walk);
  const Figures<Trait>& traits() const { return evidence_.traits; }
  /// Of the waves since the last call.
  WindowEvidence take();
  const L2Cache& l2() const { return l2_contents_; }
  /// Of all the waves that have been taken.
  const Figures<Trait>& total() const { return total_; }

  // For WaveWalk.
  void on_run(const WaveWalk::Warp& warp, StreamReader::RunItem item);
  void on_barrier(const WaveWalk::Warp& warp) { end_stretch(warp.number); }
  void on_access(const WaveWalk::Warp& warp, uint32_t number, const stream::Access& access);
  void on_turn(size_t warps) { rounds_ += 1.0 / static_cast<double>(warps); }
  void on_round();

 private:
  struct WarpTimes {
    double work = 0;  ///< Since its last barrier.
    double waits = 0;
    uint32_t barriers = 0;
  };
  /// One line of an access.
  struct Lookup {
    Request request;
    const Instruction* instruction;
    uint32_t sm;
    uint32_t warp;
    float share;  ///< Of its access's latency.
    double round;
  };
  struct Fetch {
    uint64_t line = 0;
    double round = -1;
  };

  void end_stretch(uint32_t warp);
  void flush();
  void wait(const Lookup& lookup, double latency, bool from_dram);
  void end_blocks();

  const TimedGpu* gpu_;
  AccessCounter* counter_;
  std::vector<L1Cache> l1_;
  L2Cache l2_contents_;
  SiteCounts l2_counts_;  ///< Not used.
  UntimedL2 l2_;
  CrowdMeter meter_;
  std::vector<double> run_times_;
  Time cycle_;
  double l1_latency_;
  double l2_latency_;
  double bridge_latency_;  ///< There and back.
  double dram_latency_;

  Wave* wave_ = nullptr;
  std::vector<Lookup> lookups_;
  std::vector<ByteMask> lookup_bytes_;
  std::vector<WarpTimes> warps_;
  std::vector<std::vector<double>> stretches_;  ///< For each block, its longest warp's work between barriers.
  std::vector<Fetch> recent_fetches_;
  double rounds_ = 0;
  WindowEvidence evidence_;
  Figures<Trait> total_;
};

}  // namespace memwarp
