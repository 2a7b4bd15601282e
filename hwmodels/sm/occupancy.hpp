#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "hwmodels/sm/sm_config.hpp"

namespace memwarp {

/// What one block needs of an SM.
struct BlockDemand {
  int threads = 0;
  int registers_per_thread = 0;
  uint64_t shared_bytes = 0;  ///< Static plus dynamic.
  std::optional<int> carveout_percent;
};

struct Occupancy {
  int blocks = 0;  ///< Resident per SM. Zero means that the block does not fit.
  int warps = 0;
  std::string_view limiter;     ///< "warps", "blocks", "registers" or "shared memory".
  uint64_t carveout_bytes = 0;  ///< Taken out of L1 for shared memory.
};

Occupancy compute_occupancy(const SmConfig& sm, const BlockDemand& block);

}  // namespace memwarp
