#pragma once

#include <bit>
#include <cstdint>

#include "traces/ptx/hazards/cluster_watch.hpp"

// What runs for every touch, and so is inlined.
namespace memwarp::ptx {

/// Calls `visit(touch, stretch, data)` for each touch of an access. `common` says who and when.
template <class Visit>
[[gnu::always_inline]] inline void for_each_touch(const RegionAccess& access, const LaneAddresses& addresses,
                                                  const Site& site, const Touch& common, Visit visit) {
  const uint32_t size = access.op->bytes;
  const bool is_whole = site.used_bytes == 0;
  // Shared memory's checks go by ranges, so its touches have no gaps.
  const uint64_t widest = access.buffer != nullptr ? kStretchBytes / 2 : size;
  const uint64_t steady = access.steady & access.lanes;
  const uint64_t base = access.start / kStretchBytes * kStretchBytes;
  for (uint64_t left = access.lanes; left != 0;) {
    const int lane = std::countr_zero(left);
    const uint64_t offset = addresses[lane] - base;
    const uint32_t first = offset % kStretchBytes;
    uint64_t stride = addresses[(lane + 1) % kWarpSize] - addresses[lane];
    uint32_t count = 1;
    if (((left >> lane) & 2) != 0 && (stride == 0 || (is_whole && stride <= widest))) {
      count = 2 + std::countr_one(steady >> (lane + 2));
      if (first + (count - 1) * stride >= kStretchBytes)
        count = (kStretchBytes - 1 - first) / static_cast<uint32_t>(stride) + 1;
    }
    if (count == 1) stride = 0;
    Touch touch = common;
    touch.lanes = static_cast<LaneMask>(((uint64_t{1} << count) - 1) << lane);
    touch.stride = static_cast<uint8_t>(stride);
    left &= ~uint64_t{touch.lanes};
    std::byte* const data = access.data + (addresses[lane] - access.start);
    uint32_t used = is_whole ? (1U << size) - 1 : site.used_bytes;
    do {
      const uint32_t from = std::countr_zero(used);
      const uint32_t end = from + std::countr_one(used >> from);
      touch.bytes = {static_cast<uint8_t>(first + from),
                     static_cast<uint8_t>(first + (count - 1) * stride + end - 1)};
      visit(touch, offset / kStretchBytes, data);
      used &= ~0U << end;
    } while (used != 0);
  }
}

[[gnu::always_inline]] inline void WarpWatch::check_shared(const Site& site, const Touch& touch, Use use,
                                                           BlockWatch& block, uint64_t stretch) {
  const uint64_t address = stretch * kStretchBytes + touch.bytes.first;
  const uint64_t size = touch.bytes.size();
  if (use != Use::kRead && cluster_->deferred_reads.reach_into(stretch)) [[unlikely]]
    record_deferred_reads();
  if (site.array != 0) {
    const BufferInfo& meant = warp_->block->shared_variables[site.array - 1];
    if (address < meant.address || address + size > meant.address + meant.bytes) [[unlikely]]
      return note_overrun(touch, use, meant, stretch);
  }
  const bool only_writes = use == Use::kWrite || (site.writes && !site.is_atomic);
  if (!only_writes && !block.written.contains(address, size)) [[unlikely]]
    note_unwritten(touch, block.rank, stretch);
  if (only_writes || site.is_atomic) block.written.add(address, size);
}

}  // namespace memwarp::ptx
