#pragma once

#include <functional>

#include "sim/analysis/launch_result.hpp"
#include "traces/ptx/kernel_launch.hpp"

namespace memwarp {

/// Allocates a probe's buffers, and returns its launches.
using ProbeLaunches = std::function<std::vector<ptx::LaunchRequest>(DeviceMemory&)>;

/// Runs launches of a kernel of probes.cu as any workload is run. Each finds L2 as the one before left it.
std::vector<LaunchResult> run_probe(const GpuConfig& config, const std::string& kernel,
                                    const ProbeLaunches& launches);

/// What the last launch has more of than the one before it. That leaves out a launch's start and end.
double added_by_last(const std::vector<LaunchResult>& launches, std::string_view metric);

}  // namespace memwarp
