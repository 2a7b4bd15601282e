#pragma once

#include "hwmodels/l1/warp_access.hpp"

namespace memwarp {

/// For each of the `lanes`, the first of them whose address is the same but for its lowest `shift` bits.
std::array<uint64_t, kWarpSize> first_equal_lanes(const WarpAccess& access, LaneMask lanes, int shift);

}  // namespace memwarp
