#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "common/bits.hpp"
#include "hwmodels/time.hpp"

namespace memwarp {

constexpr int kMaxMergedReads = 4;

/// The keys are described in hwmodels/config/keys.cpp.
struct CrossbarConfig {
  int gpcs = 0;
  double latency_cycles = 0;
  double latency_spread_cycles = 0;
  double sm_read_bytes_per_cycle = 0;
  double sm_write_bytes_per_cycle = 0;
  int sms_per_port = 1;
  int mask_bytes = 0;
  int merged_reads = 1;
  double gpc_bytes_per_cycle = 0;
  double bridge_latency_cycles = 0;
  double bridge_bytes_per_cycle = 0;

  /// How many SMs' shares of its port `sm` has, if only the first `used_sms` of `sms` have blocks. Each port
  /// gets a block before any gets a second.
  double port_shares(uint32_t sm, uint32_t used_sms, uint32_t sms) const {
    const auto ports = ceil_div<uint32_t>(sms, sms_per_port);
    return 1.0 * sms_per_port / ceil_div(std::clamp(used_sms, sm + 1, sms) - sm % ports, ports);
  }
};

/// The layout of the network between SMs and L2. SMs hang off GPCs, GPCs off a partition's switch, and a
/// bridge joins the partitions.
class Crossbar {
 public:
  Crossbar(const CrossbarConfig& config, int sms, int partitions, Clock clock)
      : gpcs_(std::min(config.gpcs, sms)),
        partitions_(partitions),
        out_latency_(clock.cycles(config.latency_cycles)),
        spread_(clock.cycles(std::min(config.latency_spread_cycles, 2 * config.latency_cycles))) {}

  uint32_t gpcs() const { return gpcs_; }
  uint32_t gpc_of(uint32_t sm) const { return sm % gpcs_; }
  uint32_t place_in_gpc(uint32_t sm) const { return sm / gpcs_; }
  int partition_of(uint32_t gpc) const { return static_cast<int>(gpc) % partitions_; }

  Time out_latency() const { return out_latency_; }
  Time shortest_return_latency() const { return std::max<Time>(out_latency_ - spread_ / 2, 0); }
  /// From a slice to each GPC. Slices lie all over the chip, so each is nearer to some than to others.
  std::vector<Time> return_latencies(uint32_t slice) const {
    std::vector<Time> latencies(gpcs_, shortest_return_latency());
    for (uint32_t gpc = 0; gpc < gpcs_; ++gpc)
      latencies[gpc] += static_cast<Time>(mix_bits(uint64_t{slice} * gpcs_ + gpc + 1) >> 54) * spread_ >> 10;
    return latencies;
  }

 private:
  uint32_t gpcs_;
  int partitions_;
  Time out_latency_;
  Time spread_;
};

}  // namespace memwarp
