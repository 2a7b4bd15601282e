#pragma once

#include <optional>

#include "hwmodels/config/gpu_config.hpp"
#include "traces/launch_info.hpp"

namespace memwarp {

/// A share of a GPU: of its SMs, its links, its L2 and its DRAM. Given the same share of a launch's first
/// blocks, it takes about as long as the whole GPU does for all of them.
class ScaleModel {
 public:
  /// With less, GPCs lose their size, and times are too rough for more than a ranking.
  static constexpr double kQuarter = 0.25;

  explicit ScaleModel(const GpuConfig& whole, double share = kQuarter);
  /// Empty if the GPU has too few parts to be cut down, or the launch too few blocks, or blocks that wait for
  /// each other.
  static std::optional<ScaleModel> of(const GpuConfig& whole, const LaunchInfo& launch,
                                      double share = kQuarter);

  const GpuConfig& config() const { return config_; }
  LaunchInfo part_of(LaunchInfo launch) const;

 private:
  GpuConfig config_;
  uint64_t whole_sms_;
};

}  // namespace memwarp
