#pragma once

#include <map>
#include <set>
#include <string>

#include "hwmodels/compression/compression_config.hpp"
#include "hwmodels/dram/dram_config.hpp"
#include "hwmodels/energy/energy.hpp"
#include "hwmodels/geometry.hpp"
#include "hwmodels/interconnect/crossbar.hpp"
#include "hwmodels/l1/l1_config.hpp"
#include "hwmodels/l2/l2_config.hpp"
#include "hwmodels/l3/l3_config.hpp"
#include "hwmodels/sm/sm_config.hpp"

namespace memwarp {

/// A place beyond the GPU that can hold weights.
struct TierConfig {
  uint64_t size = 0;
  double gb_per_s = 0;
};

/// Where a config value comes from.
struct Provenance {
  std::string source;  ///< "documented", "measured", "fitted" or "assumed".
  std::string place;   ///< The file and line, or the flag, that set it.
  std::string note;
};

/// Everything that the model knows of a GPU. A member's path is its key; see keys.cpp.
struct GpuConfig {
  std::string name;
  std::string description;
  double compute_capability = 0;
  bool runs_cuda = true;
  int line_bytes = 0;
  int sector_bytes = 0;
  SmConfig sm;
  L1Config l1;
  CrossbarConfig crossbar;
  L2Config l2;
  L3Config l3;
  DramConfig dram;
  LaunchConfig launch;
  CompressionConfig compression;
  EnergyConfig energy;
  double host_link_gb_per_s = 0;
  double host_link_latency_ns = 0;
  TierConfig host;
  TierConfig ssd;
  std::map<std::string, Provenance, std::less<>> provenance;
  /// The measurements that calibration used, each as "GPU TABLE POINT".
  std::set<std::string> fitted_to;

  LineGeometry geometry() const { return {line_bytes, sector_bytes}; }
  Clock sm_clock() const { return Clock(sm.clock_mhz); }
  Clock l2_clock() const { return Clock(l2.clock_mhz); }
  Crossbar network() const { return {crossbar, sm.count, l2.partitions, l2_clock()}; }
  /// From an SM to the near partition and back, in the SM's cycles.
  double l2_round_trip_cycles() const {
    return (2 * crossbar.latency_cycles + l2.latency_cycles) * sm.clock_mhz / l2.clock_mhz;
  }
  /// 89 for compute capability 8.9.
  int architecture() const { return static_cast<int>(std::lround(compute_capability * 10)); }
};

}  // namespace memwarp
