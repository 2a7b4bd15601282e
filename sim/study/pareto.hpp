#pragma once

#include <vector>

#include "sim/study/run_result.hpp"

namespace memwarp {

/// The runs that no other beats in time, energy, footprint and error at once, the fastest first.
std::vector<RunResult*> pareto_front(std::vector<RunResult*> runs);

/// Adds to the finding `tuning` of runs that did the same work on one GPU. Those on the front get `pareto`.
/// They, and the runs that tie with one of them on every count, get a `rank` by time, and `tie` if they share
/// it.
void mark_front(const std::vector<RunResult*>& runs);

}  // namespace memwarp
