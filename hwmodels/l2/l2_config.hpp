#pragma once

#include <cstdint>

#include "hwmodels/policy.hpp"

namespace memwarp {

struct AtomicConfig {
  double integer_cycles = 1;
  double float_cycles = 1;
  double sector_cycles = 1;
  double fp64_sector_cycles = 1;
};

/// The keys are described in hwmodels/config/keys.cpp.
struct L2Config {
  uint64_t size = 0;
  double clock_mhz = 0;
  int slices = 0;
  int partitions = 0;
  uint64_t partition_mask = 0;
  int ways = 0;
  int interleave_bytes = 0;
  int fetch_bytes = 0;
  double latency_cycles = 0;
  double read_bytes_per_cycle = 0;
  double write_bytes_per_cycle = 0;
  double rewrite_cycles = 0;
  double persisting_share = 0;
  double dirty_share = 1;
  double partial_share = 1;
  AtomicConfig atomic;
  PolicyName replacement = "lru";
  PolicyName mapping = "hashed";
  PolicyName write_handling = "write_back";
  PolicyName prefetcher = "none";
  int prefetch_degree = 2;
};

}  // namespace memwarp
