#pragma once

#include "sim/sampling/steady_state.hpp"
#include "sim/sampling/untimed_l2.hpp"
#include "sim/sampling/wave_walk.hpp"

namespace memwarp {

/// Accounts for the blocks that are passed over. Their time and L1's share of hits are those of a steady
/// state. Their requests go through the engine's L2, which counts DRAM's bytes and leaves it as it would be.
class Extrapolation : public WaveVisitor {
 public:
  struct Total {
    uint64_t blocks = 0;
    double time = 0;
    double time_error = 0;
    bool cuts_waves = false;  ///< Whether blocks were running while others were passed over.
    Tally tally;
  };

  explicit Extrapolation(const TimedGpu& gpu)
      : gpu_(&gpu), stretch_(gpu), l2_(gpu, *gpu.l2, stretch_.sites) {}

  void pass_over(const Wave& wave, WaveWalk& walk);
  /// Ends a stretch of waves that the state admitted, and that have been passed over.
  void charge(const SteadyState& state);
  void correct(double time, double error) {
    total_.time += time;
    total_.time_error += error;
  }
  Total total() const;

  // For WaveWalk.
  static void on_run(const WaveWalk::Warp& /*warp*/, StreamReader::RunItem /*item*/) {}
  void on_access(const WaveWalk::Warp& warp, uint32_t number, const stream::Access& access);

 private:
  void flush();

  const TimedGpu* gpu_;
  UntimedCounts stretch_;  ///< What has gone through L2 since the last charge.
  UntimedL2 l2_;
  std::vector<bool>::const_iterator reaches_l2_;
  Total total_;
};

}  // namespace memwarp
