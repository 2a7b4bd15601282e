#include "hwmodels/l1/coalescer.hpp"

#include <utility>

#include "hwmodels/l1/equal_lanes.hpp"

namespace memwarp {
namespace {

/// Returns each lane's place among the lines.
std::array<uint8_t, kWarpSize> group_by_line(const WarpAccess& access, const LineGeometry& geometry,
                                             CoalescedAccess& result) {
  const auto first_lanes = first_equal_lanes(access, access.lanes, geometry.line_shift());
  std::array<uint8_t, kWarpSize> slots;
  int count = 0;
  for_each_bit(access.lanes, [&](int lane) {
    // Each lane opens a line, which is kept only if it is new. That takes no branch.
    result.line_slots[count] = {.line = access.address[lane] >> geometry.line_shift()};
    slots[lane] = static_cast<uint8_t>(count);
    count += std::cmp_equal(first_lanes[lane], lane) ? 1 : 0;
    LineAccess& entry = result.line_slots[slots[lane] = slots[first_lanes[lane]]];
    entry.sectors |= 1U << ((access.address[lane] & (geometry.line_bytes - 1)) >> geometry.sector_shift());
    ++entry.lanes;
  });
  result.line_count = count;
  return slots;
}

}  // namespace

void coalesce_read(const WarpAccess& access, const LineGeometry& geometry, CoalescedAccess& result) {
  group_by_line(access, geometry, result);
}

void coalesce(const WarpAccess& access, const LineGeometry& geometry, CoalescedAccess& result) {
  const std::array<uint8_t, kWarpSize> slots = group_by_line(access, geometry, result);
  for (int slot = 0; slot < result.line_count; ++slot) result.bytes[slot].reset();
  for_each_bit(access.lanes, [&](int lane) {
    const uint64_t offset = access.address[lane] & (geometry.line_bytes - 1);
    ByteMask& bytes = result.bytes[slots[lane]];
    if (bytes[offset]) return;
    ++result.line_slots[slots[lane]].distinct_addresses;
    for (int byte = 0; byte < access.bytes; ++byte) bytes[offset + byte] = true;
  });

  for (int slot = 0; slot < result.line_count; ++slot) {
    LineAccess& entry = result.line_slots[slot];
    if (entry.distinct_addresses * access.bytes >= geometry.sector_bytes) {
      entry.complete = geometry.complete_sectors(result.bytes[slot], entry.sectors);
    }
  }
}

}  // namespace memwarp
