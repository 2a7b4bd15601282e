#pragma once

#include "validation/hardware/stopwatch.hpp"
#include "validation/suite/cases.hpp"

namespace memwarp {

struct MeasuredSuite {
  /// With this GPU's times, and for each launch an entry that a profile can fill.
  std::vector<SuiteCase> cases;
  std::vector<std::string> left_out;  ///< Each case that the GPU cannot run, with the reason.
};

/// Times the cases with CUDA events. `gpu` goes in their gpu column.
MeasuredSuite measure_cases(Device& device, Stopwatch& stopwatch, const std::vector<SuiteCase>& cases,
                            const std::string& gpu, const std::function<void(double)>& progress);
/// Makes each case's launches once, for a profiler.
void launch_cases(Device& device, const std::vector<SuiteCase>& cases);

/// Those that `validate` compares.
std::vector<std::string> suite_metrics();
/// Takes the counters and the cold times from a profile of launch_cases().
void apply_suite_profile(const std::vector<ProfiledLaunch>& profile, std::vector<SuiteCase>& cases);

}  // namespace memwarp
