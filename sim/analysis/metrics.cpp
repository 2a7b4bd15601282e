#include "sim/analysis/metrics.hpp"

#include <fmt/core.h>

#include <numeric>

namespace memwarp {
namespace {

using enum Counter;
using In = const MetricInputs&;
using Table = std::vector<Metric>;
constexpr auto kLaunch = Metric::Scope::kLaunch;
constexpr auto kLineToo = Metric::Scope::kLineToo;

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }
double percent(double part, double whole) { return 100 * ratio(part, whole); }

auto sum_of(Counter counter, std::optional<OpClass> op = {}, std::optional<Space> space = {}) {
  return [=](In in) { return in.totals.sum(counter, op, space); };
}

auto busy_percent(Busy unit) {
  return [=](In in) { return percent(in.counts.tally.busy[unit], in.counts.duration_ns * kTimePerNs); };
}

double achieved_occupancy(In in) {
  const double warp_time =
      std::accumulate(in.totals.warp_time.values.begin(), in.totals.warp_time.values.end(), 0.0);
  return percent(warp_time,
                 in.counts.tally.busy[Busy::kSmActive] * in.config.sm.count * in.config.sm.max_warps);
}

Table launch_metrics() {
  return {
      {"gpu__time_duration.sum", "ns", "The launch's duration", kLaunch,
       [](In in) { return in.counts.duration_ns; }},
      {"sm__cycles_elapsed.max", "", "The duration in SM cycles", kLaunch,
       [](In in) { return in.counts.duration_ns * in.config.sm.clock_mhz / 1000; }},
      {"smsp__inst_executed.sum", "", "Warp instructions", kLineToo,
       [](In in) { return in.totals.executed[Execution::kWarps]; }},
      {"smsp__thread_inst_executed.sum", "", "Instructions times their active lanes", kLineToo,
       [](In in) { return in.totals.executed[Execution::kThreads]; }},
      {"launch__grid_size", "", "Blocks", kLaunch,
       [](In in) { return static_cast<double>(in.launch.grid.count()); }},
      {"launch__block_size", "", "Threads per block", kLaunch,
       [](In in) { return static_cast<double>(in.launch.block.count()); }},
      {"launch__registers_per_thread", "", "From ptxas", kLaunch,
       [](In in) { return in.launch.registers_per_thread; }},
      {"launch__shared_mem_per_block_static", "bytes", "From ptxas", kLaunch,
       [](In in) { return static_cast<double>(in.launch.static_shared_bytes); }},
      {"launch__shared_mem_per_block_dynamic", "bytes", "As launched", kLaunch,
       [](In in) { return static_cast<double>(in.launch.dynamic_shared_bytes); }},
      {"launch__shared_mem_config_size", "bytes", "The carve-out", kLaunch,
       [](In in) { return static_cast<double>(in.counts.occupancy.carveout_bytes); }},
      {"launch__waves_per_multiprocessor", "ratio", "Blocks over those that fit the GPU at once", kLaunch,
       [](In in) {
         return ratio(static_cast<double>(in.launch.grid.count()),
                      1.0 * in.counts.occupancy.blocks * in.config.sm.count);
       }},
      {"sm__maximum_warps_per_active_cycle_pct", "%", "Theoretical occupancy", kLaunch,
       [](In in) { return percent(in.counts.occupancy.warps, in.config.sm.max_warps); }},
      {"sm__warps_active.avg.pct_of_peak_sustained_active", "%", "Achieved occupancy", kLaunch,
       achieved_occupancy},
      {"sm__issue_active.avg.pct_of_peak_sustained_elapsed", "%", "Cycles in which a scheduler issues",
       kLaunch, busy_percent(Busy::kIssue)},
      {"sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed", "%",
       "How busy the tensor cores are", kLaunch, busy_percent(Busy::kTensor)},
  };
}

void add_l1_metrics(Table& table) {
  struct Operation {
    OpClass op;
    const char* tag;
    const char* noun;
  };
  for (const auto& [op, tag, noun] :
       {Operation{OpClass::kLoad, "ld", "loads"}, Operation{OpClass::kStore, "st", "stores"}}) {
    for (const auto& [space, name] :
         {std::pair{Space::kGlobal, "global"}, std::pair{Space::kLocal, "local"}}) {
      const std::string suffix = fmt::format("pipe_lsu_mem_{}_op_{}", name, tag);
      const std::string subject = fmt::format("{} {}", name, noun);
      table.push_back({fmt::format("l1tex__t_requests_{}.sum", suffix), "", "Warp-wide " + subject, kLineToo,
                       sum_of(kRequests, op, space)});
      table.push_back({fmt::format("l1tex__t_sectors_{}.sum", suffix), "", "Sectors of " + subject, kLineToo,
                       sum_of(kSectors, op, space)});
      table.push_back({fmt::format("l1tex__t_sectors_{}_lookup_hit.sum", suffix), "", "Those that hit in L1",
                       kLineToo, sum_of(kL1HitSectors, op, space)});
    }
    table.push_back({fmt::format("smsp__inst_executed_op_shared_{}.sum", tag), "",
                     fmt::format("Warp-wide shared {}", noun), kLineToo,
                     sum_of(kRequests, op, Space::kShared)});
    table.push_back({fmt::format("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{}.sum", tag), "",
                     fmt::format("Wavefronts of shared {}", noun), kLineToo,
                     sum_of(kWavefronts, op, Space::kShared)});
    table.push_back({fmt::format("l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_{}.sum", tag), "",
                     "Those that bank conflicts add", kLineToo, sum_of(kBankConflicts, op, Space::kShared)});
  }
  table.push_back({"smsp__inst_executed_op_ldgsts.sum", "",
                   "Warp-wide asynchronous copies. They count as global loads too", kLineToo,
                   sum_of(kRequests, OpClass::kCopyIn)});
  table.push_back({"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ldgsts.sum", "",
                   "Wavefronts of their writes to shared memory", kLineToo,
                   sum_of(kWavefronts, OpClass::kCopyIn)});
  table.push_back({"l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ldgsts.sum", "",
                   "Those that bank conflicts add", kLineToo, sum_of(kBankConflicts, OpClass::kCopyIn)});
  table.push_back({"l1tex__m_xbar2l1tex_read_sectors_mem_global_op_tma_ld.sum", "",
                   "Sectors that bulk copies bring in", kLineToo, sum_of(kSectors, OpClass::kBulkLoad)});
  table.push_back({"l1tex__t_output_wavefronts_pipe_lsu_mem_global_op_ld.sum", "",
                   "Tag-stage wavefronts of global loads", kLineToo,
                   sum_of(kTagWavefronts, OpClass::kLoad, Space::kGlobal)});
  table.push_back(
      {"l1tex__data_pipe_lsu_wavefronts.sum", "", "Data-stage wavefronts of all accesses", kLineToo,
       [](In in) { return in.totals.sum(kWavefronts) - in.totals.sum(kWavefronts, {}, Space::kConstant); }});
  table.push_back({"l1tex__t_sector_hit_rate.pct", "%", "Sectors that hit in L1", kLaunch, [](In in) {
                     return percent(in.totals.sum(kL1HitSectors),
                                    in.totals.sum(kSectors) - in.totals.sum(kSectors, OpClass::kBulkLoad) -
                                        in.totals.sum(kSectors, OpClass::kBulkStore));
                   }});
  table.push_back({"l1tex__throughput.avg.pct_of_peak_sustained_elapsed", "%",
                   "How busy L1 and shared memory are", kLaunch, busy_percent(Busy::kL1)});
}

double l2_sectors(In in) {
  return in.totals.sum(kL2ReadSectors) + in.totals.sum(kL2WriteSectors) + in.totals.sum(kBridgeSectors);
}

auto l2_hit_rate(OpClass plain, OpClass bulk) {
  return [=](In in) {
    const auto sum = [&](Counter counter) {
      return in.totals.sum(counter, plain) + in.totals.sum(counter, bulk);
    };
    return percent(sum(kL2HitSectors) + sum(kBridgeHitSectors),
                   sum(kL2ReadSectors) + sum(kL2WriteSectors) + sum(kBridgeSectors));
  };
}

Table l2_and_dram_metrics() {
  return {
      {"lts__t_sectors_srcunit_tex_op_read.sum", "", "Sectors that L1 reads from L2", kLineToo,
       sum_of(kL2ReadSectors)},
      {"lts__t_sectors_srcunit_tex_op_write.sum", "", "Sectors that L1 writes to L2", kLineToo,
       [](In in) {
         return in.totals.sum(kL2WriteSectors) - in.totals.sum(kL2WriteSectors, OpClass::kAtomic);
       }},
      {"lts__t_sectors_srcunit_ltcfabric.sum", "", "Sectors that one partition of L2 passes to the other",
       kLineToo, sum_of(kBridgeSectors)},
      {"lts__t_sectors.sum", "", "All sectors looked up in L2, those of atomics included", kLineToo,
       l2_sectors},
      {"lts__t_sector_hit_rate.pct", "%", "Those that hit. A write does if it is kept without a fetch",
       kLaunch,
       [](In in) {
         return percent(in.totals.sum(kL2HitSectors) + in.totals.sum(kBridgeHitSectors), l2_sectors(in));
       }},
      {"lts__t_sectors_lookup_hit.sum", "", "The count of those", kLineToo,
       [](In in) { return in.totals.sum(kL2HitSectors) + in.totals.sum(kBridgeHitSectors); }},
      {"lts__t_sector_op_read_hit_rate.pct", "%", "The hit rate of reads", kLaunch,
       l2_hit_rate(OpClass::kLoad, OpClass::kBulkLoad)},
      {"lts__t_sector_op_write_hit_rate.pct", "%", "The hit rate of writes", kLaunch,
       l2_hit_rate(OpClass::kStore, OpClass::kBulkStore)},
      {"lts__throughput.avg.pct_of_peak_sustained_elapsed", "%", "How busy L2's slices are", kLaunch,
       busy_percent(Busy::kL2)},
      {"dram__bytes_read.sum", "bytes", "Read from DRAM", kLineToo, sum_of(kDramReadBytes)},
      {"dram__bytes_write.sum", "bytes", "Written to DRAM. What is still in L2 at the end is not", kLineToo,
       sum_of(kDramWriteBytes)},
      {"dram__throughput.avg.pct_of_peak_sustained_elapsed", "%", "DRAM's bandwidth over its peak", kLaunch,
       busy_percent(Busy::kDram)},
  };
}

/// No NVIDIA GPU has these parts, so Nsight Compute has no names for them.
Table optional_part_metrics() {
  return {
      {"lts__t_sectors_prefetched.sum", "", "Sectors that l2.prefetcher brings in", kLineToo,
       sum_of(kPrefetchedSectors)},
      {"lts__t_sectors_prefetched_useful.sum", "", "Those that are then read", kLineToo,
       sum_of(kUsefulPrefetchSectors)},
      {"lts__t_sectors_prefetched_wasted.sum", "",
       "Those that are evicted unread, or still unread at the end", kLaunch,
       [](In in) { return in.totals.sum(kPrefetchedSectors) - in.totals.sum(kUsefulPrefetchSectors); }},
      {"l3__bytes_read.sum", "bytes", "Read by L2 from L3, if there is one", kLineToo,
       [](In in) { return in.totals.sum(kL3ReadSectors) * in.config.sector_bytes; }},
      {"l3__bytes_write.sum", "bytes", "Written by L2 to L3", kLineToo,
       [](In in) { return in.totals.sum(kL3WriteSectors) * in.config.sector_bytes; }},
      {"l3__t_sector_op_read_hit_rate.pct", "%", "Sectors read that hit in L3", kLaunch,
       [](In in) { return percent(in.totals.sum(kL3HitSectors), in.totals.sum(kL3ReadSectors)); }},
      {"l3__throughput.avg.pct_of_peak_sustained_elapsed", "%", "How busy L3's banks are", kLaunch,
       busy_percent(Busy::kL3)},
  };
}

void add_stall_metrics(Table& table) {
  constexpr std::array kMeanings{"issuing",
                                 "ready, while another warp issues",
                                 "waiting for a result of fixed latency",
                                 "waiting for an arithmetic pipe",
                                 "waiting to queue a shared access or a shuffle",
                                 "waiting to queue a global or local access",
                                 "waiting for shared memory, a constant or a shuffle",
                                 "waiting for global or local memory",
                                 "waiting at a barrier",
                                 "waiting for stores before exiting",
                                 "waiting for its code"};
  for (size_t index = 0; index < kMeanings.size(); ++index) {
    const auto state = static_cast<WarpState>(index);
    table.push_back(
        {fmt::format("smsp__average_warps_issue_stalled_{}_per_issue_active.ratio", warp_state_name(state)),
         "ratio", fmt::format("Cycles per instruction {}", kMeanings[index]), kLaunch, [=](In in) {
           return ratio(in.totals.warp_time[state], in.totals.warp_time[WarpState::kSelected]);
         }});
    table.push_back({fmt::format("smsp__warps_issue_stalled_{}.sum", warp_state_name(state)), "cycles",
                     fmt::format("Cycles of all warps {}", kMeanings[index]), kLineToo, [=](In in) {
                       return in.totals.warp_time[state] / kTimePerNs * in.config.sm.clock_mhz / 1000;
                     }});
  }
}

Table make_table() {
  Table table = launch_metrics();
  add_l1_metrics(table);
  std::ranges::move(l2_and_dram_metrics(), std::back_inserter(table));
  add_stall_metrics(table);
  std::ranges::move(optional_part_metrics(), std::back_inserter(table));
  return table;
}

}  // namespace

const std::vector<Metric>& all_metrics() {
  static const Table table = make_table();
  return table;
}

std::string_view warp_state_name(WarpState state) {
  constexpr std::array kNames{"selected",
                              "not_selected",
                              "wait",
                              "math_pipe_throttle",
                              "mio_throttle",
                              "lg_throttle",
                              "short_scoreboard",
                              "long_scoreboard",
                              "barrier",
                              "drain",
                              "no_instruction"};
  return kNames[static_cast<size_t>(state)];
}

}  // namespace memwarp
