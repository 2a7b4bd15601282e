#pragma once

#include "hwmodels/config/gpu_config.hpp"
#include "hwmodels/sm/occupancy.hpp"
#include "traces/launch_info.hpp"

namespace memwarp {

BlockDemand block_demand(const LaunchInfo& launch);
/// Throws an InputError if not even one block fits an SM.
Occupancy require_occupancy(const GpuConfig& config, const LaunchInfo& launch);
/// How many of the launch's blocks the GPU runs at a time. Throws an InputError if not even one cluster fits.
uint32_t require_block_slots(const GpuConfig& config, const LaunchInfo& launch, const Occupancy& occupancy);

}  // namespace memwarp
