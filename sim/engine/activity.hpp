#pragma once

#include <cstdint>
#include <vector>

#include "hwmodels/time.hpp"

namespace memwarp {

/// Where and when a launch's traffic went. It covers the blocks that were timed, and leaves out the launch's
/// overhead.
struct Activity {
  /// Bytes since the launch began.
  struct Traffic {
    double time_ns = 0;
    std::vector<double> slices;
    std::vector<double> channels;
    double dram_written = 0;
  };
  struct Block {
    uint32_t block_slot = 0;
    double start_ns = 0;
    double end_ns = 0;
  };

  static constexpr size_t kMaxSamples = 128;
  static constexpr size_t kMaxBlocks = 20'000;

  Traffic total;
  std::vector<Traffic> samples;  ///< At about even intervals.
  std::vector<Block> blocks;     ///< The first to end.
};

/// Fills an Activity's samples and blocks as a launch runs, whatever its length turns out to be.
class ActivityLog {
 public:
  explicit ActivityLog(Activity& activity) : activity_(&activity) {}

  bool wants_sample(Time now) const { return now >= next_sample_; }
  void add_sample(Time now, Activity::Traffic traffic);
  void add_block(uint32_t block_slot, Time start, Time end);
  /// Once the total is known.
  void finish(Time end);

 private:
  Activity* activity_;
  Time interval_ = from_ns(25);
  Time next_sample_ = interval_;
};

}  // namespace memwarp
