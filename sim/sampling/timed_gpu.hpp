#pragma once

#include <functional>

#include "hwmodels/l1/access_counter.hpp"
#include "hwmodels/l2/l2_protocol.hpp"
#include "hwmodels/sm/occupancy.hpp"
#include "hwmodels/sm/schedule.hpp"
#include "hwmodels/what_if.hpp"
#include "sim/engine/observation.hpp"
#include "sim/sampling/evidence.hpp"

namespace memwarp {

/// All that sampling knows of a launch that is being timed.
struct TimedGpu {
  const GpuConfig* config;
  const LaunchInfo* launch;
  const Schedule* schedule;
  SiteTable* sites;
  L2Cache* l2;  ///< Blocks that are passed over change its contents.
  const L2Protocol* protocol;
  WhatIf what_if;
  bool is_compressed;
  uint32_t block_slots;  ///< The blocks of a wave. Slot s is on SM s modulo the count of SMs.
  Occupancy occupancy;
  std::function<Observation()> observe;

  /// How long DRAM's buses take for these bytes, side by side.
  double dram_time(double bytes) const { return bytes / config->dram.peak_gb_per_s() * kTimePerNs; }
  double dram_time(const Figures<Trait>& traits) const {
    return dram_time((traits[Trait::kDramReadSectors] + traits[Trait::kDramWriteSectors]) *
                     config->sector_bytes);
  }
};

/// Counts of blocks that are walked through with no time.
struct UntimedCounts {
  explicit UntimedCounts(const TimedGpu& gpu) : counter(*gpu.config, sites) {
    sites.begin_launch(*gpu.sites);
    counter.begin_launch(gpu.launch->code);
  }
  UntimedCounts(const UntimedCounts&) = delete;
  UntimedCounts& operator=(const UntimedCounts&) = delete;

  void add_to(Tally& tally) const {
    sites.add_to(tally);
    counter.add_runs_to(tally);
  }

  SiteCounts sites;
  AccessCounter counter;
};

}  // namespace memwarp
