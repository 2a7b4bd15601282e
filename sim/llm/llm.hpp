#pragma once

#include <vector>

#include "sim/study/plan.hpp"

namespace memwarp {

/// What `llm` takes with --set.
const std::vector<Parameter>& llm_parameters();

/// Tokens per second, footprint and energy of the model that the plan names as its workload, in each
/// of the plan's cases and on each of its GPUs. docs/llm.md has the method.
std::vector<RunResult> run_llm(const Plan& plan, const RunOptions& options, int threads);

}  // namespace memwarp
