#pragma once

#include <array>
#include <cstdint>

#include "common/bits.hpp"

namespace memwarp {

/// One memory instruction of one warp. Each address is a multiple of `bytes`.
struct WarpAccess {
  LaneMask lanes = 0;
  int bytes = 0;  ///< Per lane: 1, 2, 4, 8 or 16.
  std::array<uint64_t, kWarpSize> address{};
};

}  // namespace memwarp
