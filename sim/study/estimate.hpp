#pragma once

#include "sim/study/plan.hpp"

namespace memwarp {

/// A run's figures at a small part of its cost, good enough to rank layouts by.
///
/// Each launch's first blocks are timed on a ScaleModel, whether or not that would do for an answer.
/// The error is that of the matrix's first rows, and is there only `with_error`.
RunResult estimate(const Plan& plan, size_t point, const RunOptions& options, bool with_error);

}  // namespace memwarp
