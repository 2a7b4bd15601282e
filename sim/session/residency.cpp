#include "sim/session/residency.hpp"

#include "common/error.hpp"

namespace memwarp {

BlockDemand block_demand(const LaunchInfo& launch) {
  return {static_cast<int>(launch.block.count()), launch.registers_per_thread,
          launch.static_shared_bytes + launch.dynamic_shared_bytes, launch.carveout_percent};
}

Occupancy require_occupancy(const GpuConfig& config, const LaunchInfo& launch) {
  const BlockDemand demand = block_demand(launch);
  const Occupancy occupancy = compute_occupancy(config.sm, demand);
  if (occupancy.blocks == 0) {
    throw ImpossibleLaunch(
        "impossible launch: a block of '{}' ({} threads, {} registers each, {} bytes of shared memory) needs "
        "more {} than an SM of {} has",
        launch.kernel, demand.threads, demand.registers_per_thread, demand.shared_bytes, occupancy.limiter,
        config.name);
  }
  return occupancy;
}

uint32_t require_block_slots(const GpuConfig& config, const LaunchInfo& launch, const Occupancy& occupancy) {
  const uint64_t slots = std::min(uint64_t{1} * occupancy.blocks * config.sm.count, launch.grid.count());
  if (slots < launch.cluster.count())
    throw ImpossibleLaunch("impossible launch: {} does not hold one cluster of '{}'", config.name,
                           launch.kernel);
  // A cluster starts only as a whole.
  return static_cast<uint32_t>(slots - slots % launch.cluster.count());
}

}  // namespace memwarp
