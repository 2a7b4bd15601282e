#include "apps/cli/exec_outcome.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cstring>
#include <utility>

#include "common/error.hpp"
#include "common/text.hpp"

namespace memwarp {
namespace {

std::string describe_end(int status) {
  return status < 0 ? fmt::format("was ended by signal {} ({})", -status, strsignal(-status))
                    : fmt::format("exited with status {}", status);
}

/// Over all processes, with the `matching` of the one that has most.
LaunchCensus whole_census(const std::vector<ProcessRun>& processes) {
  LaunchCensus whole;
  for (const auto& [run, census] : processes) {
    whole.kernels.insert(census.kernels.begin(), census.kernels.end());
    whole.matching = std::max(whole.matching, census.matching);
    whole.refused += census.refused;
    whole.passed_limit = whole.passed_limit || census.passed_limit;
  }
  return whole;
}

std::string why_nothing_was_timed(const ProgramRequest& request, const LaunchCensus& census) {
  if (census.kernels.empty()) return fmt::format("{} launched no kernel", request.name);
  if (census.matching != 0)
    return fmt::format("--launches chooses none of the {} launches of {}. They are counted from 0",
                       census.matching, request.kernel.empty() ? request.name : "'" + request.kernel + "'");
  if (census.refused != 0) return fmt::format("no launch of {} that was asked for could start", request.name);
  return fmt::format("--kernel {}: no kernel that {} launched has that in its name{}", request.kernel,
                     request.name, suggest(request.kernel, {census.kernels.begin(), census.kernels.end()}));
}

std::string find_shortfall(const ProgramRequest& request, const LaunchCensus& census, bool has_timed,
                           const std::vector<Requirement>& requirements) {
  const bool is_choosy = !request.kernel.empty() || !request.launches.empty();
  if (!has_timed && (is_choosy || !requirements.empty())) return why_nothing_was_timed(request, census);
  if (census.refused != 0 && !requirements.empty())
    return "--require cannot be judged: a launch could not start, and its work is missing";
  // Hazards are looked for in every launch, timed or not.
  const bool needs_times =
      std::ranges::any_of(requirements, [](const Requirement& one) { return one.name() != "hazard_count"; });
  if (!census.passed_limit || !needs_times) return {};
  return fmt::format(
      "--require cannot be judged: only the first {} launches were timed. Choose among them with "
      "--kernel and --launches",
      with_commas(ProgramRequest::kMaxTimedLaunches));
}

void add_warnings(const ProgramRequest& request, size_t process_count, ProcessRun& process) {
  auto& [run, census] = process;
  if (run.faulted) return;
  if (run.launches.empty()) {
    run.warnings.emplace_back("no launch was timed");
  } else if (!request.launches.empty() && *request.launches.rbegin() >= census.matching &&
             census.has_exited) {
    run.warnings.push_back(
        fmt::format("--launches goes past the last launch, which is number {}", census.matching - 1));
  }
  if (request.options.trace_path.empty()) return;
  if (!census.has_exited) {
    run.warnings.emplace_back(
        "its trace was not saved, for the program did not end by exit() or by returning");
  } else if (process_count > 1) {
    run.warnings.emplace_back("several programs ran, and the saved trace is that of the last");
  }
}

}  // namespace

ExecOutcome read_outcome(const ProgramRequest& request, const GpuConfig& config, int status,
                         const std::vector<Requirement>& requirements) {
  std::vector<ProcessRun> processes = read_journals(request, config);
  const auto any_run = [&](auto holds) { return std::ranges::any_of(processes, holds, &ProcessRun::run); };
  if (const std::string reason = read_stop_reason(request.results);
      !reason.empty() && !any_run(&RunResult::faulted))
    throw InputError("{}: {}", request.name, reason);
  if (processes.empty())
    throw InputError(
        "{} {} before it used the CUDA runtime{}", request.name, describe_end(status),
        status < 0 ? ""
        : request.name.ends_with(".py")
            ? ". A Triton script needs a Python that has Memwarp's module, which MEMWARP_PYTHON names"
            : ". A CUDA program must be built with 'nvcc -cudart shared'");

  const auto has_launches = [](const RunResult& run) { return !run.launches.empty(); };
  ExecOutcome outcome{
      .shortfall = find_shortfall(request, whole_census(processes), any_run(has_launches), requirements)};
  const auto is_of_note = [&](const RunResult& run) {
    return has_launches(run) || run.faulted || !run.hazards.empty();
  };
  if (any_run(is_of_note)) {
    std::erase_if(processes, [&](const ProcessRun& process) { return !is_of_note(process.run); });
  } else {
    processes.resize(1);
  }
  for (ProcessRun& process : processes) {
    add_warnings(request, processes.size(), process);
    RunResult& run = outcome.runs.emplace_back(std::move(process.run));
    if (status == 0 || run.faulted) continue;
    run.check = "failed";
    run.check_message = "the program " + describe_end(status);
  }
  return outcome;
}

}  // namespace memwarp
