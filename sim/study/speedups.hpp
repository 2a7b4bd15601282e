#pragma once

#include <string>

#include "sim/study/results_file.hpp"

namespace memwarp {

/// Gives each run of a sweep that has a right result the finding `comparison`. That holds its `work`, a
/// number that is the same for runs that solved the same problem. If there is a run to compare it with, it
/// also holds that `baseline`, the `speedup` and `saving` against it, and whether the times `tie`. Where the
/// fastest run of a work ties with others, each of them has `tie_for_fastest`.
void add_speedups(Results& results);

/// The values of the sweep's keys at the run's point.
std::vector<Assignment> point_settings(const RunResult& run, const nlohmann::ordered_json& sweep);
/// Such as "block=64 PAD=8", with the name of its case first. `header` need not be a sweep's.
std::string point_name(const RunResult& run, const nlohmann::ordered_json& header);

}  // namespace memwarp
