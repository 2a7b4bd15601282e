#pragma once

#include <algorithm>
#include <cstdint>

#include "hwmodels/policy.hpp"

namespace memwarp {

/// The keys are described in hwmodels/config/keys.cpp.
struct DramConfig {
  uint64_t size = 0;
  int bus_bits = 0;
  double data_rate_gbps = 0;
  int channel_bits = 0;
  int banks = 0;
  int bank_groups = 0;
  int row_bytes = 0;
  int interleave_bytes = 0;
  int queue_depth = 0;
  int write_batch = 0;
  double controller_ns = 0;
  double activate_ns = 0;
  double precharge_ns = 0;
  double read_ns = 0;
  double row_cycle_ns = 0;
  double activate_gap_ns = 0;
  double turnaround_ns = 0;
  double refresh_interval_ns = 0;
  double refresh_share = 0;
  double bank_refresh_ns = 0;
  bool ecc = true;
  PolicyName mapping = "hashed";
  PolicyName scheduler = "row_hits_first";

  /// A bus that is no multiple of the channel width is split evenly over the nearest count.
  int channels() const { return std::max((bus_bits + channel_bits / 2) / channel_bits, 1); }
  double peak_gb_per_s() const { return bus_bits * data_rate_gbps / 8; }
};

}  // namespace memwarp
