#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "hwmodels/config/gpu_config.hpp"
#include "hwmodels/counting/tally.hpp"

namespace memwarp {

/// The part of a launch in which no block gets on. It is longer when the kernel's code, its parameters and
/// the page tables must first come from DRAM, as they must once L2 has been filled with other things. A warm
/// launch still looks up, in L2, the pages that the TLBs have not kept.
class LaunchOverhead {
 public:
  /// For each launch in turn, once it has been counted. Returns nanoseconds.
  double on_launch(const GpuConfig& config, const std::string& kernel, const Tally& tally) {
    const auto [entry, is_first] = kernels_.try_emplace(kernel);
    Earlier& earlier = entry->second;
    const bool is_cold =
        is_first || filled_bytes_ - earlier.filled_bytes >= static_cast<double>(config.l2.size);
    earlier.filled_bytes = filled_bytes_;
    filled_bytes_ +=
        tally.sum(Counter::kDramReadBytes) + tally.sum(Counter::kDramWriteBytes) +
        (tally.sum(Counter::kBridgeSectors) - tally.sum(Counter::kBridgeHitSectors)) * config.sector_bytes;
    const LaunchConfig& launch = config.launch;
    const auto walks = [&](double pages) { return std::clamp<double>(pages, 0, launch.max_page_walks); };
    const double written_bytes = tally.sum(Counter::kL2WriteSectors) * config.sector_bytes;
    if (is_cold) {
      earlier.pages = (tally.sum(Counter::kDramReadBytes) + written_bytes) / kPageBytes;
      return launch.overhead_ns + launch.cold_ns + walks(earlier.pages) * launch.page_walk_ns;
    }
    // It may be a smaller launch than the cold one.
    const double most_pages =
        (tally.sum(Counter::kL2ReadSectors) * config.sector_bytes + written_bytes) / kPageBytes;
    return launch.overhead_ns +
           walks(std::min(earlier.pages, most_pages) - launch.kept_pages) * launch.warm_page_walk_ns;
  }

 private:
  static constexpr double kPageBytes = 2 << 20;

  struct Earlier {
    double filled_bytes = 0;  ///< As the kernel's latest launch began.
    double pages = 0;         ///< That its latest cold launch used.
  };

  double filled_bytes_ = 0;
  std::map<std::string, Earlier> kernels_;
};

}  // namespace memwarp
