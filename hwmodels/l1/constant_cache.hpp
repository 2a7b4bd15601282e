#pragma once

#include <vector>

#include "hwmodels/sm/sm_config.hpp"
#include "hwmodels/time.hpp"

namespace memwarp {

/// An SM's direct-mapped cache for indexed loads of constant memory.
class ConstantCache {
 public:
  ConstantCache(const ConstantCacheConfig& config, Clock clock)
      : miss_latency_(clock.cycles(config.miss_cycles)), lines_(ceil_div(config.size, kLineBytes)) {}

  /// Returns when the word is in the cache.
  Time read(Time now, uint64_t address) {
    if (lines_.empty()) return now;
    const uint64_t number = address / kLineBytes;
    Line& line = lines_[number % lines_.size()];
    if (line.number != number) line = {number, now + miss_latency_};
    return std::max(now, line.filled);
  }
  void clear() { std::ranges::fill(lines_, Line{}); }

 private:
  static constexpr uint64_t kLineBytes = 64;

  struct Line {
    uint64_t number = ~uint64_t{0};
    Time filled = 0;
  };

  Time miss_latency_;
  std::vector<Line> lines_;
};

}  // namespace memwarp
