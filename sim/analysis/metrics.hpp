#pragma once

#include <functional>

#include "sim/analysis/totals.hpp"

namespace memwarp {

struct MetricInputs {
  const GpuConfig& config;
  const LaunchInfo& launch;
  const LaunchCounts& counts;
  const Totals& totals;
};

/// A figure under Nsight Compute's name for it. Reports, `--require`, `list` and the manual all come from
/// these.
struct Metric {
  enum class Scope : uint8_t { kLaunch, kLineToo };

  std::string name;
  std::string unit;  ///< Empty for a count.
  std::string meaning;
  Scope scope;
  std::function<double(const MetricInputs&)> compute;
};

const std::vector<Metric>& all_metrics();

/// Such as "long_scoreboard".
std::string_view warp_state_name(WarpState state);

}  // namespace memwarp
