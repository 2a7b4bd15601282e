#include "validation/fit_stages.hpp"

namespace memwarp {
namespace {

using Config = const GpuConfig&;
using Inputs = const ProbeInputs&;

double share_of(uint64_t size, Inputs inputs, const char* column) {
  return inputs.numbers.at(column) * 1024 / static_cast<double>(size);
}

double occupancy(Config config, Inputs inputs) {
  return inputs.numbers.at("block_threads") * inputs.numbers.at("blocks_per_sm") /
         (config.sm.max_warps * kWarpSize);
}

bool fits_l1(Config config, Inputs inputs) { return share_of(config.l1.size, inputs, "buffer_kib") < 0.5; }

bool fits_near_l2(Config config, Inputs inputs) {
  return share_of(config.l1.size, inputs, "buffer_kib") > 2 &&
         share_of(config.l2.size, inputs, "buffer_kib") < 0.4;
}

bool exceeds_l2(Config config, Inputs inputs) { return share_of(config.l2.size, inputs, "buffer_kib") > 3; }

bool only_reads_or_writes(Config /*config*/, Inputs inputs) { return inputs.kernel != "scale"; }

/// With ten threads for each GB/s of the peak, DRAM is about a quarter busy, and reads begin to wait for
/// writes.
bool mixes_reads_and_writes(Config config, Inputs inputs) {
  const double threads =
      inputs.numbers.at("block_threads") * inputs.numbers.at("blocks_per_sm") * config.sm.count;
  return inputs.kernel == "scale" && threads > 10 * config.dram.peak_gb_per_s();
}

bool saturates_l2_writes(Config config, Inputs inputs) {
  return inputs.kernel == "write" && occupancy(config, inputs) > 0.7 &&
         inputs.numbers.at("array_kib") > 1500 && share_of(config.l2.size, inputs, "array_kib") < 0.5;
}

bool rewrites_a_small_array(Config config, Inputs inputs) {
  return inputs.kernel == "write" && occupancy(config, inputs) > 0.7 && inputs.numbers.at("array_kib") < 700;
}

bool waits_for_l2(Config config, Inputs inputs) {
  return inputs.kernel == "read" && occupancy(config, inputs) <= 0.5 &&
         (inputs.numbers.at("array_kib") > 1000 || share_of(config.l2.size, inputs, "array_kib") > 0.3) &&
         inputs.numbers.at("array_kib") < 1500 && share_of(config.l2.size, inputs, "array_kib") < 0.4;
}

bool launch_fits_l2(Config config, Inputs inputs) {
  return 16 * inputs.numbers.at("elements") <
         0.8 * static_cast<double>(config.l2.size) / config.l2.partitions;
}

bool launch_is_mostly_overhead(Config /*config*/, Inputs inputs) {
  return inputs.numbers.at("elements") < 1e5;
}

bool launch_has_many_small_blocks(Config config, Inputs inputs) {
  return inputs.numbers.at("block_threads") <= kWarpSize && inputs.numbers.at("elements") > 2e4 &&
         launch_fits_l2(config, inputs);
}

/// Enough threads, in blocks that are not too small for the dispatcher, to keep L2 busy reading and writing.
bool launch_saturates_l2(Config config, Inputs inputs) {
  return inputs.numbers.at("block_threads") == 256 && inputs.numbers.at("elements") > 1.25e6 &&
         launch_fits_l2(config, inputs);
}

}  // namespace

const std::vector<FitStage>& fit_stages() {
  static const std::vector<FitStage> stages{
      {{{"l1.latency_cycles", 10, 200}}, "latency", fits_l1, 2},
      {{{"crossbar.latency_cycles", 5, 500}}, "latency", fits_near_l2, 2},
      {{{"dram.controller_ns", 10, 1000}}, "latency", exceeds_l2, 2},
      // In a stream from DRAM, a slow start of blocks cannot be told from long refreshes.
      {{{"launch.block_latency_cycles", 20, 5000}, {"launch.warp_interval_cycles", 0.5, 32}},
       "l2-stream",
       waits_for_l2,
       6},
      {{{"launch.store_drain_cycles", 5, 1000},
        {"dram.refresh_share", 0.002, 0.3},
        {"dram.bank_refresh_ns", 5, 600}},
       "stream",
       only_reads_or_writes,
       20},
      {{{"dram.write_batch", 8, 512}, {"dram.turnaround_ns", 1, 100}}, "stream", mixes_reads_and_writes, 6},
      {{{"l2.write_bytes_per_cycle", 8, 256}}, "l2-stream", saturates_l2_writes, 3},
      {{{"l2.rewrite_cycles", 1, 200}}, "l2-stream", rewrites_a_small_array, 3},
      {{{"launch.overhead_ns", 100, 20000}}, "launch", launch_is_mostly_overhead, 10},
      {{{"launch.block_interval_ns", 0.05, 20}}, "launch", launch_has_many_small_blocks, 4},
      {{{"l2.read_bytes_per_cycle", 16, 256}}, "launch", launch_saturates_l2, 2},
  };
  return stages;
}

}  // namespace memwarp
