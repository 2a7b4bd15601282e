#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/study/run_timing.hpp"

namespace memwarp {

/// A workload whose parameters have been checked.
struct ResolvedWorkload {
  std::string name;
  nlohmann::ordered_json parameters;
  WorkloadBuilder build;
};

/// A run that can be timed again, on any GPU, and is not executed again.
struct Recording {
  std::shared_ptr<void> owner;  ///< Of what the launches use.
  RunResult facts;              ///< All that does not depend on the timing.
  std::vector<RecordedLaunch> launches;
  decltype(Workload::timed_figures) timed_figures;
};

GpuProperties properties_of(const GpuConfig& config);

/// If `kept` is given, the run is recorded there. `counts` must be empty.
RunResult run_workload(const ResolvedWorkload& workload, const GpuConfig& config, const RunOptions& options,
                       Recording* kept = nullptr, KeptCounts* counts = nullptr);
/// The figures are those that run_workload() would give on that GPU, if it compiles and builds the workload
/// alike.
RunResult time_recording(const Recording& recording, const GpuConfig& config, const RunOptions& options,
                         KeptCounts* counts = nullptr);
/// Ends a run whose first pass `timing` may have made.
RunResult conclude(const Recording& recording, RunTiming& timing, const GpuConfig& config,
                   const RunOptions& options);

}  // namespace memwarp
