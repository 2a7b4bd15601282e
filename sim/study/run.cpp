#include "sim/study/run.hpp"

#include <algorithm>
#include <utility>

#include <cstdint>
#include <future>
#include "common/parallel.hpp"
#include "sim/study/compression_study.hpp"
#include "sim/study/launcher.hpp"
#include "sim/study/prepared_workload.hpp"
#include "sim/study/time_range.hpp"

namespace memwarp {

namespace {

/// Timing starts only once a wave of blocks has run, so in a launch of a wave or two it cannot overlap with
/// them. Then it pays to work out the addresses a second time, for which no data is needed.
bool gains_from_timing_beside(const PreparedWorkload& prepared, const GpuConfig& config) {
  // Each of them keeps its registers until all have ended.
  constexpr size_t kMaxLaunches = 64;
  if (prepared.launches.size() > kMaxLaunches) return false;
  return std::ranges::all_of(prepared.launches, [&](const auto& launch) {
    return !launch->is_data_dependent() &&
           launch->info().grid.count() <=
               uint64_t{2} * require_occupancy(config, launch->info()).blocks * config.sm.count;
  });
}

void execute_beside_timing(PreparedWorkload& prepared, Launcher& launcher) {
  std::future<void> execution = std::async(std::launch::async, [&] {
    const BackgroundWork work;
    yield_to_other_threads();
    prepared.fill_for(true);
    for (const auto& launch : prepared.launches) launch->blocks().skip(launch->info().grid.count());
  });
  try {
    for (const auto& launch : prepared.launches) launcher.time_beside(launch, prepared.launches.size());
  } catch (...) {
    // A single thread would have met the execution's error first.
    execution.get();
    throw;
  }
  execution.get();
  for (const auto& launch : prepared.launches) launcher.add_findings(*launch);
}

/// Addresses alone cannot tell whether two writes differ, or whether a doubtful read matters. If the launches
/// that were only traced have such suspects, they run with values after all.
void judge_suspects(PreparedWorkload& prepared, Launcher& launcher) {
  if (std::ranges::none_of(prepared.launches,
                           [](const auto& launch) { return launch && launch->has_suspects(); }))
    return;
  prepared.fill_for(true);
  for (const auto& launch : prepared.launches) {
    if (!launch) continue;
    launch->blocks().skip(launch->info().grid.count());
    launcher.add_findings(*launch);
  }
}

}  // namespace

GpuProperties properties_of(const GpuConfig& config) {
  return {config.sm.count, config.sm.shared_size, config.sm.shared_reserved, config.architecture()};
}

RunResult run_workload(const ResolvedWorkload& workload, const GpuConfig& config, const RunOptions& options,
                       Recording* kept, KeptCounts* counts) {
  const auto prepared = std::make_shared<PreparedWorkload>(workload, config, options);
  const Workload& built = prepared->workload;
  Recording recording{.owner = prepared, .facts = prepared->facts, .timed_figures = built.timed_figures};
  RunTiming timing(config, options);
  timing.share_counts(counts);
  Launcher launcher(prepared->memory, timing, options, recording, kept != nullptr);

  const bool needs_results =
      (options.check && !built.is_closed) || !built.checks.empty() || !built.dumps.empty();
  if (options.threads > 1 && needs_results && !launcher.needs_values() &&
      gains_from_timing_beside(*prepared, config)) {
    execute_beside_timing(*prepared, launcher);
  } else {
    const size_t for_results = prepared->fill_for(needs_results || launcher.needs_values());
    for (size_t index = 0; index < built.launches.size(); ++index) {
      launcher.run(prepared->launches[index], index < for_results, built.launches.size());
      if (index < for_results) prepared->launches[index] = nullptr;
    }
    judge_suspects(*prepared, launcher);
  }

  RunResult& facts = recording.facts;
  if (built.relative_error) facts.figures.emplace_back("relative_error", built.relative_error());
  if (const auto fault = built.first_fault()) {
    facts.check = fault->empty() ? "passed" : "failed";
    facts.check_message = *fault;
  }
  launcher.finish(config.architecture());
  for (const auto& dump : built.dumps) dump();
  if (kept != nullptr) *kept = recording;
  return conclude(recording, timing, config, options);
}

RunResult time_recording(const Recording& recording, const GpuConfig& config, const RunOptions& options,
                         KeptCounts* counts) {
  RunTiming timing(config, options);
  timing.share_counts(counts);
  return conclude(recording, timing, config, options);
}

RunResult conclude(const Recording& recording, RunTiming& timing, const GpuConfig& config,
                   const RunOptions& options) {
  RunResult result = recording.facts;
  timing.finish(recording.launches, result);
  result.time_range = time_range_of(result, config);
  if (recording.timed_figures) {
    std::vector<double> times(result.launches.size());
    std::ranges::transform(result.launches, times.begin(), &LaunchResult::time_us);
    std::ranges::move(recording.timed_figures(times, config.launch.gap_ns / 1000),
                      std::back_inserter(result.figures));
  }
  if (options.compare_compression)
    result.findings["compression_comparison"] = compare_compression(recording, result, config, options);
  return result;
}

}  // namespace memwarp
