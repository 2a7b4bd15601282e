#include "validation/hardware/suite_runs.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "validation/hardware/workload_run.hpp"
#include "validation/suite/case_results.hpp"
#include "validation/suite/case_workload.hpp"

namespace memwarp {

MeasuredSuite measure_cases(Device& device, Stopwatch& stopwatch, const std::vector<SuiteCase>& cases,
                            const std::string& gpu, const std::function<void(double)>& progress) {
  MeasuredSuite measured;
  for (double done = 0; const SuiteCase& known : cases) {
    throw_if_interrupted();
    try {
      DeviceWorkload workload(device, workload_of(known), false);
      SuiteCase one{gpu, known.id, known.suite, known.family, known.arguments};
      one.cold_us = workload.cold_time_us(stopwatch);
      one.warm_us = workload.warm_time_us(stopwatch);
      one.launches.resize(workload.launch_count());
      measured.cases.push_back(std::move(one));
    } catch (const InputError& error) {
      measured.left_out.push_back(fmt::format("{}: {}", known.id, error.what()));
    } catch (const KernelFault& error) {
      // After a fault the driver refuses everything.
      throw KernelFault("{}: {}", known.id, error.what());
    }
    progress(++done / static_cast<double>(cases.size()));
  }
  return measured;
}

void launch_cases(Device& device, const std::vector<SuiteCase>& cases) {
  for (const SuiteCase& one : cases) DeviceWorkload(device, workload_of(one), false).run_and_check();
}

std::vector<std::string> suite_metrics() {
  std::vector<std::string> metrics{std::string(kDurationMetric)};
  for (const Quantity& quantity : kQuantities) {
    if (quantity.metric != nullptr) metrics.emplace_back(quantity.metric);
  }
  // The stalls that the H100's table has, some of which the model lacks.
  const std::vector<SuiteCase> shipped = builtin_cases();
  for (const auto& [name, value] : shipped.front().launches.front().metrics) {
    if (name.starts_with(kStallMetricPrefix)) metrics.push_back(name);
  }
  return metrics;
}

void apply_suite_profile(const std::vector<ProfiledLaunch>& profile, std::vector<SuiteCase>& cases) {
  size_t launches = 0;
  for (const SuiteCase& one : cases) launches += one.launches.size();
  const auto timed = std::ranges::count_if(
      profile, [](const ProfiledLaunch& launch) { return launch.metrics.contains(kDurationMetric); });
  if (profile.size() != launches || std::cmp_not_equal(timed, launches))
    throw InputError("its profile has the durations of {} launches, and the cases make {}", timed, launches);
  auto next = profile.begin();
  for (SuiteCase& one : cases) {
    one.cold_us = 0;
    for (ProfiledLaunch& launch : one.launches) {
      launch = *next++;
      one.cold_us += launch.metrics.find(kDurationMetric)->second / 1000;
    }
  }
}

}  // namespace memwarp
