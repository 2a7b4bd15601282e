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

struct AdviceTimers {
  /// How long a launch takes on a GPU of its own, in ns.
  std::function<double(const GpuConfig&, const RecordedLaunch&, const WhatIf&)> time;
  /// What that makes of the launch as it is.
  std::function<double()> duration_ns;
  bool exact = false;  ///< Whether only the whole GPU will do.
};

/// Looks for faults in a launch's counts, and times it again without each.
std::vector<Advice> advise(const GpuConfig& config, const RecordedLaunch& launch, const LaunchCounts& counts,
                           const AdviceTimers& timers);

}  // namespace memwarp
