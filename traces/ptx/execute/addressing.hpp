#pragma once

#include "traces/ptx/execute/warp.hpp"

namespace memwarp::ptx {

/// Where a memory operation's lanes are in the host's memory. Inactive lanes point at scratch space.
struct LanePointers {
  std::array<std::byte*, kWarpSize> lane;
  bool contiguous;  ///< Every lane is active and follows the one before it.
  alignas(16) std::array<std::byte, 16> scratch;
};

AddressResolver address_resolver();

}  // namespace memwarp::ptx
