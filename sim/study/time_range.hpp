#pragma once

#include <string>

#include "sim/study/run_result.hpp"

namespace memwarp {

/// Where a real GPU's time is likely to lie. A run that lists no launches gets the margin of all kernels.
TimeRange time_range_of(const RunResult& run, const GpuConfig& config);

/// The share by which two runs' times must differ for their order to be trusted, without sampling's part.
double tie_share(const RunResult& a, const RunResult& b);
/// Whether the times are closer than `ties` times that share, plus their sampling errors.
bool times_tie(const RunResult& a, const RunResult& b, double ties = 1);

}  // namespace memwarp
