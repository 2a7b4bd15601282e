#pragma once

#include "sim/study/plan.hpp"

namespace memwarp {

/// A run whose launches' first blocks are timed on a ScaleModel with this `share` of the GPU. Its time, its
/// energy and its launches' DRAM bytes stand for the whole. Their other figures are the model's.
RunResult run_on_scale_model(const Job& job, const RunOptions& options, double share);

/// A run's figures at a small part of its cost, good enough to rank layouts by. The error is that of the
/// matrix's first rows, and is there only `with_error`.
RunResult estimate(const Plan& plan, size_t point, const RunOptions& options, bool with_error);

}  // namespace memwarp
