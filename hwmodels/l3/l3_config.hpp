#pragma once

#include <cstdint>

#include "hwmodels/policy.hpp"

namespace memwarp {

/// The keys are described in hwmodels/config/keys.cpp.
struct L3Config {
  uint64_t size = 0;
  int ways = 16;
  double latency_cycles = 60;
  double bytes_per_cycle = 64;
  PolicyName replacement = "lru";
};

}  // namespace memwarp
