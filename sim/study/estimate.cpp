#include "sim/study/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include "sim/sampling/scale_model.hpp"
#include "sim/study/prepared_workload.hpp"

namespace memwarp {
namespace {

constexpr double kEstimateSms = 8;
constexpr uint64_t kRowsForError = 64;

void add_error(const Plan& plan, size_t point, const RunOptions& options, RunResult& result) {
  if (!result.figure("bits_per_weight")) return;
  Plan small = plan;
  small.gpus = {plan.gpus[point / plan.cases.size()]};
  small.cases = {plan.cases[point % plan.cases.size()]};
  const auto cut = [&](const char* key, uint64_t most) {
    if (result.parameters.contains(key))
      small.cases.front().settings.push_back(
          {key, std::to_string(std::min(result.parameters[key].get<uint64_t>(), most))});
  };
  if (!result.parameters.contains("matrix") || result.parameters["matrix"] == "none")
    cut("rows", kRowsForError);
  cut("context", 8 * kRowsForError);
  const Job job = make_job(small, 0);
  if (const auto error =
          run_workload(*job.workload, job.config, {.max_steps = options.max_steps, .find_hazards = false})
              .figure("relative_error"))
    result.figures.emplace_back("relative_error", *error);
}

}  // namespace

RunResult run_on_scale_model(const Job& job, const RunOptions& options, double share) {
  PreparedWorkload prepared(*job.workload, job.config,
                            {.check = false, .max_steps = options.max_steps, .find_hazards = false});
  const size_t for_results = prepared.fill_for(false);
  RunResult result = prepared.facts;
  for (size_t index = 0; index < prepared.launches.size(); ++index) {
    ptx::KernelLaunch& launch = *prepared.launches[index];
    const std::optional<ScaleModel> model = ScaleModel::of(job.config, launch.info(), share);
    const GpuConfig& small = model ? model->config() : job.config;
    const RecordedLaunch part{model ? model->part_of(launch.info()) : launch.info(),
                              [&] { return launch.trace_again(); }};
    RunTiming timing(small, {.warm = options.warm && index >= for_results, .exact = options.exact});
    if (index < for_results) timing.time(part.info, launch.blocks(), 1);
    if (index + 1 < for_results) launch.blocks().skip(launch.info().grid.count() - part.info.grid.count());
    RunResult own;
    timing.finish({part}, own);
    result.time_us += own.time_us;
    result.energy_j += own.energy_j * job.config.sm.count / small.sm.count;
    ReadWrite& dram = result.launches.emplace_back(std::move(own.launches.front())).traffic.l2_dram;
    const double scale =
        static_cast<double>(launch.info().grid.count()) / static_cast<double>(part.info.grid.count());
    dram = {std::round(scale * dram.read), std::round(scale * dram.write)};
  }
  return result;
}

RunResult estimate(const Plan& plan, size_t point, const RunOptions& options, bool with_error) {
  const Job job = make_job(plan, point);
  RunResult result = run_on_scale_model(job, options, kEstimateSms / job.config.sm.count);
  if (with_error) add_error(plan, point, options, result);
  return result;
}

}  // namespace memwarp
