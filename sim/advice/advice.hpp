#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "sim/session/session.hpp"
#include "traces/stream/recorded_launch.hpp"

namespace memwarp {

/// A fault of a kernel, and what removing it would gain.
struct Advice {
  std::string kind;
  std::string kernel;
  std::string path;
  uint32_t line = 0;
  std::string buffer;  ///< Empty if the fault is not one buffer's.
  double gain_us = 0;
  std::string text;
};

/// How long a launch takes on a GPU of its own, in ns.
using LaunchTimer = std::function<double(const GpuConfig&, const RecordedLaunch&, const WhatIf&)>;

/// Looks for faults in a launch's counts, and times it again without each. `duration_ns` gives what `time`
/// makes of the launch as it is.
std::vector<Advice> advise(const GpuConfig& config, const RecordedLaunch& launch, const LaunchCounts& counts,
                           const LaunchTimer& time, const std::function<double()>& duration_ns);

}  // namespace memwarp
