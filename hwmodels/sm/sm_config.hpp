#pragma once

#include <cstdint>

#include "hwmodels/geometry.hpp"

namespace memwarp {

/// One figure for each kind of arithmetic.
struct ArithmeticTable {
  double integer = 0;
  double integer_multiply = 0;
  double fp16 = 0;
  double fp32 = 0;
  double fp64 = 0;
  double special = 0;
};

struct TensorConfig {
  double macs_per_cycle = 0;
  double narrow_macs_per_cycle = 0;
  double group_macs_per_cycle = 0;
  double latency_cycles = 0;
  double group_latency_cycles = 0;
  double group_min_cycles = 0;
  double max_clock_mhz = 0;
};

struct CodeCacheConfig {
  uint64_t size = 0;
  double miss_cycles = 3;
  uint64_t gpc_size = uint64_t{128} << 10;
  double gpc_miss_cycles = 6;
};

struct ConstantCacheConfig {
  uint64_t size = 0;
  double address_cycles = 1;
  double miss_cycles = 100;
};

/// A way into or out of shared memory that passes the load and store units by.
struct PathConfig {
  double bytes_per_cycle = 0;
  double latency_cycles = 0;
};

struct MioConfig {
  int queue_depth = 0;
  double scheduler_cycles = 0;
  double shared_stage_cycles = 0;
};

struct LaunchConfig {
  double overhead_ns = 0;
  double cold_ns = 0;
  double page_walk_ns = 0;
  int max_page_walks = 1;
  int kept_pages = 0;
  double warm_page_walk_ns = 0;
  double gap_ns = 0;
  double block_interval_ns = 0;
  double block_latency_cycles = 0;
  double warp_interval_cycles = 0;
  double store_drain_cycles = 0;
};

/// The keys are described in hwmodels/config/keys.cpp.
struct SmConfig {
  int count = 0;
  double clock_mhz = 0;
  int schedulers = 0;
  int max_warps = 0;
  int max_blocks = 0;
  int registers = 0;
  uint64_t shared_size = 0;
  uint64_t smallest_carveout = 0;
  uint64_t shared_reserved = 0;
  int shared_banks = 0;
  int bank_bytes = 4;
  double shared_latency_cycles = 0;
  double constant_latency_cycles = 0;
  double special_register_cycles = 0;
  double branch_cycles = 0;
  double issue_loss_cycles = 0;
  bool oldest_first = false;
  double barrier_cycles = 0;
  double barrier_warp_cycles = 0;
  double cluster_barrier_cycles = 0;
  double await_cycles = 0;
  double fence_cycles = 0;
  double shuffles_per_cycle = 0;
  ArithmeticTable results_per_cycle;
  ArithmeticTable latency_cycles;
  TensorConfig tensor;
  MioConfig mio;
  CodeCacheConfig code_cache;
  ConstantCacheConfig constant_cache;
  PathConfig tma;
  PathConfig cluster;

  BankLayout banks() const { return {shared_banks, bank_bytes}; }
  /// With less than a lane for each scheduler, they all queue for one unit.
  bool shares_fp64() const { return results_per_cycle.fp64 < schedulers; }
};

}  // namespace memwarp
