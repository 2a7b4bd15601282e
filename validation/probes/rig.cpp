#include "validation/probes/rig.hpp"

#include "sim/study/run.hpp"
#include "validation/probes/probe_kernels.hpp"

namespace memwarp {

std::vector<LaunchResult> run_probe(const GpuConfig& config, const std::string& kernel,
                                    const ProbeLaunches& launches) {
  const auto build = [&](const BuildContext& context) {
    Workload workload;
    for (ptx::LaunchRequest& request : launches(context.memory))
      workload.launches.push_back({probe_source(), kernel, std::move(request)});
    return workload;
  };
  return run_workload({.name = kernel, .build = build}, config,
                      {.warm = true, .check = false, .repeats = false, .find_hazards = false})
      .launches;
}

double added_by_last(const std::vector<LaunchResult>& launches, std::string_view metric) {
  return launches.back().metric(metric) - launches[launches.size() - 2].metric(metric);
}

}  // namespace memwarp
