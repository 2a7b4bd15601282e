#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "hwmodels/config/gpu_config.hpp"
#include "hwmodels/counting/tally.hpp"

namespace memwarp {

/// The part of a launch in which no block gets on. It is longer when the kernel's code, its parameters and
/// the page tables must first come from DRAM, as they must once L2 has been filled with other things.
class LaunchOverhead {
 public:
  /// For each launch in turn, once it has been counted. Returns nanoseconds.
  double on_launch(const GpuConfig& config, const std::string& kernel, const Tally& tally) {
    const auto [entry, is_first] = filled_bytes_at_start_.try_emplace(kernel);
    const bool is_cold = is_first || filled_bytes_ - entry->second >= static_cast<double>(config.l2.size);
    entry->second = filled_bytes_;
    filled_bytes_ +=
        tally.sum(Counter::kDramReadBytes) + tally.sum(Counter::kDramWriteBytes) +
        (tally.sum(Counter::kBridgeSectors) - tally.sum(Counter::kBridgeHitSectors)) * config.sector_bytes;
    const LaunchConfig& launch = config.launch;
    if (!is_cold) return launch.overhead_ns;
    const double new_bytes =
        tally.sum(Counter::kDramReadBytes) + tally.sum(Counter::kL2WriteSectors) * config.sector_bytes;
    const double walks = std::min<double>(new_bytes / kPageBytes, launch.max_page_walks);
    return launch.overhead_ns + launch.cold_ns + walks * launch.page_walk_ns;
  }

 private:
  static constexpr double kPageBytes = 2 << 20;

  double filled_bytes_ = 0;
  std::map<std::string, double> filled_bytes_at_start_;  ///< Of each kernel's latest launch.
};

}  // namespace memwarp
