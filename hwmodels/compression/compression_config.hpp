#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace memwarp {

/// The keys are described in hwmodels/config/keys.cpp.
struct CompressionConfig {
  bool granted = false;
  std::vector<std::string> algorithms;
  int unit_bytes = 0;
  std::vector<double> ratios;
  double latency_cycles = 0;
  int metadata_bits = 0;
  uint64_t metadata_cache_size = 0;
  bool kernel_writes = false;
  bool in_l2 = false;
  bool to_sm = true;
  int l2_capacity_gain = 0;
};

}  // namespace memwarp
