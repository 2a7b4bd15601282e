#pragma once

#include <cstdint>

#include "hwmodels/policy.hpp"

namespace memwarp {

/// The keys are described in hwmodels/config/keys.cpp.
struct L1Config {
  uint64_t size = 0;
  uint64_t reserved = 0;
  int ways = 0;
  double latency_cycles = 0;
  int tags_per_cycle = 0;
  int max_reads_in_flight = 0;
  int max_writes_in_flight = 0;
  int merged_stores = 0;
  double merge_cycles = 40;
  PolicyName replacement = "lru";
};

}  // namespace memwarp
