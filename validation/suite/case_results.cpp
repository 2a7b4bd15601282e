#include "validation/suite/case_results.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "sim/study/time_errors.hpp"
#include "validation/suite/case_workload.hpp"

namespace memwarp {
namespace {

/// "selected" is the cycle in which a warp issues, and no stall.
std::string largest_stall(const auto& metrics) {
  std::pair<double, std::string> largest;
  for (const auto& [name, cycles] : metrics) {
    if (!name.starts_with(kStallMetricPrefix)) continue;
    std::string stall(
        name.substr(kStallMetricPrefix.size(), name.find("_per_issue") - kStallMetricPrefix.size()));
    if (stall != "selected" && cycles > largest.first) largest = {cycles, std::move(stall)};
  }
  return largest.second;
}

std::optional<double> profiled_value(const ProfiledLaunch& launch, std::string_view metric) {
  const auto found = launch.metrics.find(metric);
  return found == launch.metrics.end() ? std::nullopt : std::optional(found->second);
}

void compare_counters(const SuiteCase& one, const RunResult& cold, CaseResult& result) {
  if (one.launches.empty()) return;
  if (one.launches.size() != cold.launches.size())
    throw InputError("counters.csv has {} launches of it, and it makes {}", one.launches.size(),
                     cold.launches.size());
  for (const Quantity& quantity : kQuantities) {
    const auto has_it = [&](const ProfiledLaunch& launch) {
      return launch.metrics.contains(quantity.metric);
    };
    if (quantity.metric == nullptr || !std::ranges::all_of(one.launches, has_it)) continue;
    Prediction total;
    for (const LaunchResult& launch : cold.launches) total.predicted += launch.metric(quantity.metric);
    for (const ProfiledLaunch& launch : one.launches) total.measured += launch.metrics.at(quantity.metric);
    if (total.measured > quantity.floor) result.figures[quantity.name] = total;
  }
  const auto longest = std::ranges::max_element(
      one.launches, {}, [](const ProfiledLaunch& launch) { return profiled_value(launch, kDurationMetric); });
  result.measured_stall = largest_stall(longest->metrics);
  result.predicted_stall = largest_stall(cold.launches[longest - one.launches.begin()].metrics);
}

std::string bound_of_longest(const RunResult& run) {
  return bound_class(*std::ranges::max_element(run.launches, {}, &LaunchResult::time_us));
}

void simulate_case(const SuiteCase& one, const GpuConfig& config, CaseResult& result) {
  const ResolvedWorkload workload = workload_of(one);
  // Some probes race on purpose.
  const RunOptions cold_options{.check = false, .find_hazards = false};
  RunResult cold;
  RunOptions warm_options = cold_options;
  warm_options.warm = true;
  warm_options.on_first_pass = [&](const std::vector<LaunchResult>& launches) { cold.launches = launches; };
  const RunResult warm = run_workload(workload, config, warm_options);
  // Only the first launch of that pass was cold.
  if (cold.launches.size() > 1) cold = run_workload(workload, config, cold_options);

  compare_counters(one, cold, result);
  const double gap_us = config.launch.gap_ns / 1000;
  result.figures[kColdTime.name] = {cold.launches_time_us(), one.cold_us};
  result.figures[kWarmTime.name] = {warm.time_us + gap_us, one.warm_us};
  result.cold_bound = bound_of_longest(cold);
  result.warm_bound = bound_of_longest(warm);
  if (!one.power) return;
  // While power was measured, the GPU may have waited for the host.
  const double idle_us = gap_us + std::max(one.power->pass_us - one.warm_us, 0.0);
  result.figures[kBoardEnergy.name] = {warm.energy_j + 1e-6 * idle_us * config.energy.idle_watts,
                                       1e-6 * one.power->pass_us * one.power->watts};
}

}  // namespace

std::vector<CaseResult> simulate_cases(const std::vector<ConfiguredCase>& cases, const Workers& workers) {
  for (const auto& [config, one] : cases) workload_of(*one);
  std::vector<CaseResult> results(cases.size());
  workers.for_each(cases.size(), [&](size_t index) {
    const auto [config, one] = cases[index];
    CaseResult& result =
        results[index] = {config->name, config->architecture(), one->id, one->suite, one->family};
    // The other cases may have taken long, so one that fails does not end the command.
    try {
      simulate_case(*one, *config, result);
    } catch (const InputError& error) {
      result.error = fmt::format("{}: {}", one->place, error.what());
    } catch (const KernelFault& error) {
      result.error = fmt::format("{}: {}", one->place, error.what());
    }
  });
  return results;
}

}  // namespace memwarp
