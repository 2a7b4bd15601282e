#pragma once

#include <array>
#include <span>

#include "hwmodels/geometry.hpp"
#include "hwmodels/l1/warp_access.hpp"

namespace memwarp {

/// The part of a warp's access that falls in one cache line.
struct LineAccess {
  uint64_t line = 0;  ///< The address divided by the line size.
  SectorMask sectors = 0;
  SectorMask complete = 0;  ///< Sectors of which every byte is accessed.
  uint16_t lanes = 0;
  uint16_t distinct_addresses = 0;
};

struct CoalescedAccess {
  int line_count = 0;
  std::array<LineAccess, kWarpSize> line_slots;
  std::array<ByteMask, kWarpSize> bytes;  ///< The bytes accessed in each line.

  std::span<const LineAccess> lines() const { return {line_slots.data(), static_cast<size_t>(line_count)}; }
};

/// Groups the lanes by line, in the order of each line's first lane. `result` is overwritten.
void coalesce(const WarpAccess& access, const LineGeometry& geometry, CoalescedAccess& result);
/// The same for a read, which has no use for `complete`, `distinct_addresses` and `bytes`.
void coalesce_read(const WarpAccess& access, const LineGeometry& geometry, CoalescedAccess& result);

}  // namespace memwarp
