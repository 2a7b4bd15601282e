#include "hwmodels/l1/equal_lanes.hpp"

#include "traces/ptx/execute/dispatch.hpp"

namespace memwarp {
namespace {

/// Comparing all pairs as vectors is quicker than a search, whose branches a gather takes at random.
std::array<uint64_t, kWarpSize> compare_all_lanes(const WarpAccess& access, LaneMask lanes, int shift) {
  std::array<uint64_t, kWarpSize> keys;
  for (size_t lane = 0; lane < kWarpSize; ++lane) keys[lane] = access.address[lane] >> shift;
  std::array<uint64_t, kWarpSize> first{};
  while (lanes != 0) {
    const uint64_t other = std::bit_width(lanes) - 1;
    lanes ^= 1U << other;
    for (size_t lane = 0; lane < kWarpSize; ++lane)
      first[lane] = keys[lane] == keys[other] ? other : first[lane];
  }
  return first;
}

}  // namespace

std::array<uint64_t, kWarpSize> first_equal_lanes(const WarpAccess& access, LaneMask lanes, int shift) {
  static const auto widest = ptx::Vectorised<&compare_all_lanes>::select();
  return widest(access, lanes, shift);
}

}  // namespace memwarp
