#include "sim/study/compression_study.hpp"

#include <fmt/format.h>
#include <string>
#include <utility>
#include <vector>

#include "hwmodels/config/loader.hpp"

namespace memwarp {
namespace {

using Json = nlohmann::ordered_json;

/// The algorithms stay, for measurements bear on them. These are the values that may differ on a GPU
/// that has not been measured.
const std::vector<std::pair<std::string, std::vector<Assignment>>>& plausible_ends() {
  static const std::vector<std::pair<std::string, std::vector<Assignment>>> ends{
      {"pessimistic",
       {{"compression.in_l2", "no"},
        {"compression.latency_cycles", "100"},
        {"compression.metadata_bits", "4"},
        {"compression.metadata_cache_size", "32KiB"}}},
      {"optimistic",
       {{"compression.in_l2", "yes"},
        {"compression.to_sm", "yes"},
        {"compression.latency_cycles", "0"},
        {"compression.metadata_bits", "0"},
        {"compression.l2_capacity_gain", "4"},
        {"compression.kernel_writes", "yes"}}}};
  return ends;
}

template <class Figure>
double over_launches(const RunResult& run, Figure figure) {
  double total = 0;
  for (const LaunchResult& launch : run.launches) total += figure(launch);
  return total;
}

double over_buffers(const RunResult& run, double CompressionResult::* figure) {
  return over_launches(run, [&](const LaunchResult& launch) {
    double total = 0;
    for (const BufferResult& buffer : launch.buffers) total += buffer.compression.*figure;
    return total;
  });
}

Json outcome(const RunResult& run, const RunResult& without) {
  return {{"time_us", run.time_us},
          {"speedup", without.time_us / run.time_us},
          {"dram_bytes", run.dram_bytes()},
          {"l1_l2_bytes", over_launches(run,
                                        [](const LaunchResult& launch) {
                                          return launch.traffic.l1_l2.read + launch.traffic.l1_l2.write;
                                        })},
          {"energy_j", run.energy_j}};
}

double requested_bytes(const RunResult& run, int sector_bytes) {
  return sector_bytes * over_launches(run, [](const LaunchResult& launch) {
           double sectors = 0;
           for (const char* access : {"global_op_ld", "global_op_st", "local_op_ld", "local_op_st"})
             sectors += launch.metric(fmt::format("l1tex__t_sectors_pipe_lsu_mem_{}.sum", access));
           return sectors;
         });
}

}  // namespace

Json compare_compression(const Recording& recording, const RunResult& with, const GpuConfig& config,
                         const RunOptions& options) {
  const auto time_with = [&](const std::vector<Assignment>& settings) {
    return time_recording(recording, with_settings(config, settings, config.name),
                          {.warm = options.warm, .exact = options.exact, .threads = options.threads});
  };
  const RunResult without = time_with({{"compression.granted", "no"}});
  Json json{{"without", outcome(without, without)}, {"with", outcome(with, without)}};
  for (const auto& [name, settings] : plausible_ends()) json[name] = outcome(time_with(settings), without);

  const double requested = requested_bytes(with, config.sector_bytes);
  const double shortened = over_buffers(with, &CompressionResult::saved_bytes);
  const double metadata = over_buffers(with, &CompressionResult::metadata_bytes);
  json["dram_bytes"] = {
      {"requested", requested},
      {"saved_by_cache_reuse", requested - without.dram_bytes()},
      {"saved_by_compression", shortened},
      {"saved_by_further_reuse", without.dram_bytes() - with.dram_bytes() - shortened + metadata},
      {"added_by_metadata", metadata},
      {"moved", with.dram_bytes()}};
  return json;
}

}  // namespace memwarp
