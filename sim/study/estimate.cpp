#include "sim/study/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include "sim/study/prepared_workload.hpp"

namespace memwarp {
namespace {

constexpr int kSmallestSmCount = 8;
constexpr uint64_t kRowsForError = 64;

/// The share of the SMs that the small GPU keeps.
double share_for(const GpuConfig& config) { return std::min(1.0 * kSmallestSmCount / config.sm.count, 1.0); }

GpuConfig miniature(GpuConfig config) {
  const double share = share_for(config);
  // A count is whole, so what rounding does to it is made up for in the rate of each.
  const auto shrink = [&](int& count, int multiple) {
    const double exact = count * share;
    count = std::max(static_cast<int>(std::lround(exact / multiple)), 1) * multiple;
    return exact / count;
  };
  shrink(config.sm.count, 1);
  config.l2.partitions = std::min(config.l2.partitions, config.sm.count);
  config.crossbar.gpc_bytes_per_cycle *= shrink(config.crossbar.gpcs, config.l2.partitions);
  config.crossbar.bridge_bytes_per_cycle *= share;
  const double slice_rate = shrink(config.l2.slices, config.l2.partitions);
  config.l2.read_bytes_per_cycle *= slice_rate;
  config.l2.write_bytes_per_cycle *= slice_rate;
  config.l2.size = static_cast<uint64_t>(static_cast<double>(config.l2.size) * share);
  const double channel_rate = shrink(config.dram.bus_bits, config.dram.channel_bits);
  config.dram.data_rate_gbps *= channel_rate;
  config.l3.bytes_per_cycle *= channel_rate;
  config.l3.size = static_cast<uint64_t>(static_cast<double>(config.l3.size) * share);
  config.launch.block_interval_ns /= share;
  config.energy.idle_watts *= share;
  return config;
}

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

RunResult estimate(const Plan& plan, size_t point, const RunOptions& options, bool with_error) {
  const Job job = make_job(plan, point);
  PreparedWorkload prepared(*job.workload, job.config,
                            {.check = false, .max_steps = options.max_steps, .find_hazards = false});
  const size_t for_results = prepared.fill_for(false);
  // A part of a grid whose blocks wait for each other would never end.
  const bool is_whole = std::ranges::any_of(
      prepared.launches, [](const auto& launch) { return launch->info().blocks_cooperate(); });
  const double share = is_whole ? 1 : share_for(job.config);
  const GpuConfig small = is_whole ? job.config : miniature(job.config);
  RunResult result = prepared.facts;
  for (size_t index = 0; index < prepared.launches.size(); ++index) {
    ptx::KernelLaunch& launch = *prepared.launches[index];
    RecordedLaunch part{launch.info(), [&] { return launch.trace_again(); }};
    const auto blocks = static_cast<double>(launch.info().grid.count());
    part.info.grid = {static_cast<uint32_t>(std::ceil(blocks * share))};
    RunTiming timing(small, {.warm = options.warm && index >= for_results});
    if (index < for_results) timing.time(part.info, launch.blocks(), 1);
    if (index + 1 < for_results) launch.blocks().skip(launch.info().grid.count() - part.info.grid.count());
    RunResult own;
    timing.finish({part}, own);
    result.time_us += own.time_us;
    result.energy_j += own.energy_j / share;
    result.launches.push_back(std::move(own.launches.front()));
  }
  if (with_error) add_error(plan, point, options, result);
  return result;
}

}  // namespace memwarp
