#include "traces/ptx/execute/addressing.hpp"

#include "traces/ptx/execute/address_fault.hpp"
#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/execute/write_journal.hpp"

namespace memwarp::ptx {
namespace {

/// A range of device addresses and where it is on the host.
struct Region {
  uint64_t address = 0;
  uint64_t bytes = 0;
  std::byte* data = nullptr;
  uint64_t lane_stride = 0;  ///< Each thread has a local memory of its own.
};

[[gnu::noinline]] void look_up_buffer(BlockState& block, uint64_t address) {
  block.recent_buffer = block.memory->nearest(address);
}

Region region_for(const Warp& warp, Space space, uint64_t address) {
  BlockState& block = *warp.block;
  if (space == Space::kShared) {
    const uint64_t rank = (address >> kRankShift) - 1;
    if (rank >= block.cluster->blocks.size()) return {0, block.shared.size(), block.shared.data()};
    return {(rank + 1) << kRankShift, block.shared.size(), block.cluster->blocks[rank]->shared.data()};
  }
  if (space == Space::kConstant) return {0, block.constants.size(), block.constants.data()};
  if (space == Space::kLocal) {
    const uint64_t bytes = block.launch->local_bytes;
    return {0, bytes, block.local.data() + warp.first_thread * bytes, bytes};
  }
  const Buffer* recent = block.recent_buffer;
  if (recent == nullptr || address - recent->address >= recent->bytes) look_up_buffer(block, address);
  const Buffer* buffer = block.recent_buffer;
  return buffer == nullptr ? Region{} : Region{buffer->address, buffer->bytes, buffer->data};
}

/// Points those of `lanes` that lie in the region into it, and returns them.
LaneMask locate(const Region& region, const LaneAddresses& addresses, LaneMask lanes, uint64_t bytes,
                LanePointers& pointers) {
  if (region.bytes < bytes) return 0;
  const uint64_t last = region.bytes - bytes;
  const auto first_byte = reinterpret_cast<uintptr_t>(region.data);
  const uint64_t base = region.address;
  const uint64_t lane_stride = region.lane_stride;
  uint64_t found = 0;
  auto* out = reinterpret_cast<std::byte*>(pointers.lane.data());
  for (uint64_t lane = 0, own = first_byte; lane < kWarpSize; ++lane, own += lane_stride) {
    const uint64_t offset = addresses[lane] - base;
    const uint64_t valid = (offset <= last ? ~uint64_t{0} : 0) &
                           ((addresses[lane] & (bytes - 1)) == 0 ? ~uint64_t{0} : 0) &
                           lane_select(lanes, lane);
    write_lane(out, lane, ((own + offset) & valid) | (read_lane<uint64_t>(out, lane) & ~valid));
    found |= (valid & 1) << lane;
  }
  return static_cast<LaneMask>(found);
}

/// Most accesses are those of a warp's first `Count` lanes within one region, and need no masks. Returns
/// whether this is one.
template <size_t Count>
bool locate_first_lanes(const Op& op, const Warp& warp, const LaneAddresses& addresses,
                        LanePointers& pointers) {
  constexpr auto kLanes = static_cast<LaneMask>(low_bits(Count));
  if (warp.lanes != kLanes || op.space == Space::kGeneric || op.space == Space::kLocal) return false;
  const Region region = region_for(warp, op.space, addresses[0]);
  if (region.bytes < op.bytes) return false;
  const uint64_t last = region.bytes - op.bytes;
  std::array<uint64_t, Count> places;
  uint64_t signs = 0;
  uint64_t bits = 0;
  for (size_t lane = 0; lane < Count; ++lane) {
    const uint64_t offset = addresses[lane] - region.address;
    signs |= offset | (last - offset);
    bits |= addresses[lane];
    places[lane] = reinterpret_cast<uintptr_t>(region.data) + offset;
  }
  if (signs >> 63 != 0 || (bits & (op.bytes - 1U)) != 0) return false;
  std::memcpy(static_cast<void*>(pointers.lane.data()), places.data(), sizeof places);
  std::fill(pointers.lane.begin() + Count, pointers.lane.end(), pointers.scratch.data());
  return true;
}

WriteJournal* journal_for(const Warp& warp, Space space) {
  return space == Space::kGlobal ? warp.block->journal : nullptr;
}

/// Tells the journal, if there is one, of the buffer that was located last.
void note_buffer(const Op& op, const Warp& warp, Space space) {
  if (WriteJournal* journal = journal_for(warp, space)) journal->note(warp.block->recent_buffer, op.writes);
}

void defer_and_trace(const Op& op, Warp& warp, Space space, LaneMask lanes, LaneAddresses& addresses,
                     bool continues, LanePointers& pointers) {
  WriteJournal* journal = journal_for(warp, space);
  if (journal != nullptr && op.writes && lanes != 0) journal->defer(op, lanes, pointers);
  if (!op.traced) return;
  for (uint64_t lane = 0; space == Space::kLocal && lane < kWarpSize; ++lane)
    addresses[lane] = interleaved_local_address(addresses[lane], op.bytes, lane);
  warp.stream.add_access(space, lanes, addresses, continues);
}

void resolve_in_space(const Op& op, Warp& warp, const char* verb, Space space, LaneMask lanes,
                      LaneAddresses& addresses, bool continues, LanePointers& pointers) {
  for (LaneMask left = lanes; left != 0;) {
    const int lane = std::countr_zero(left);
    left &= ~locate(region_for(warp, space, addresses[lane]), addresses, left, op.bytes, pointers);
    if (((left >> lane) & 1) != 0) raise_address_fault(op, warp, lane, verb, space, addresses[lane]);
    note_buffer(op, warp, space);
  }
  defer_and_trace(op, warp, space, lanes, addresses, continues, pointers);
}

/// The lanes of a generic access may lie in different spaces.
void resolve_by_space(const Op& op, Warp& warp, const char* verb, const LaneAddresses& addresses,
                      LanePointers& pointers) {
  pointers.lane.fill(pointers.scratch.data());
  LaneMask left = warp.lanes;
  do {
    Space space = op.space;
    LaneMask lanes = left;
    LaneAddresses within = addresses;
    if (space == Space::kGeneric) {
      space = left == 0 ? Space::kGlobal : space_of(addresses[std::countr_zero(left)]);
      for_each_bit(left, [&](int lane) { lanes &= ~(space_of(addresses[lane]) == space ? 0 : 1U << lane); });
      for (uint64_t& address : within) address -= window_of(space);
    }
    left &= ~lanes;
    resolve_in_space(op, warp, verb, space, lanes, within, left != 0, pointers);
  } while (left != 0);
}

void resolve(const Op& op, Warp& warp, const char* verb, LanePointers& pointers) {
  LaneAddresses addresses;
  const std::byte* base = warp.row(op, op.outputs);
  const auto offset = static_cast<uint64_t>(op.offset);
  if (op.wide_address) {
    for (size_t lane = 0; lane < kWarpSize; ++lane)
      addresses[lane] = read_lane<uint64_t>(base, lane) + offset;
  } else {
    for (size_t lane = 0; lane < kWarpSize; ++lane)
      addresses[lane] = read_lane<uint32_t>(base, lane) + static_cast<uint32_t>(offset);
  }
  pointers.deferred = 0;
  // Half a warp is what an `ldmatrix` of two matrices takes.
  if (locate_first_lanes<kWarpSize>(op, warp, addresses, pointers) ||
      locate_first_lanes<kWarpSize / 2>(op, warp, addresses, pointers)) {
    note_buffer(op, warp, op.space);
    defer_and_trace(op, warp, op.space, warp.lanes, addresses, false, pointers);
  } else {
    resolve_by_space(op, warp, verb, addresses, pointers);
  }

  uint64_t gaps = 0;
  const auto* all = reinterpret_cast<const std::byte*>(pointers.lane.data());
  for (uint64_t lane = 0, expected = read_lane<uint64_t>(all, 0); lane < kWarpSize;
       ++lane, expected += op.bytes) {
    gaps |= read_lane<uint64_t>(all, lane) ^ expected;
  }
  pointers.contiguous = gaps == 0;
}

}  // namespace

AddressResolver address_resolver() { return Vectorised<&resolve>::select(); }

std::byte* locate_range(const Op& op, const Warp& warp, int lane, Space space, uint64_t address,
                        uint64_t bytes, uint8_t alignment) {
  if (space == Space::kGeneric) {
    space = space_of(address);
    address -= window_of(space);
  }
  const Region region = region_for(warp, space, address);
  if (WriteJournal* journal = journal_for(warp, space)) journal->note(warp.block->recent_buffer, false);
  const uint64_t offset = address - region.address;
  const bool starts_within = offset < region.bytes && address % alignment == 0;
  if (starts_within && bytes <= region.bytes - offset)
    return region.data + lane * region.lane_stride + offset;
  Op piece = op;
  piece.bytes = alignment;
  raise_address_fault(piece, warp, lane, "access", space,
                      starts_within ? round_up<uint64_t>(region.address + region.bytes, alignment) : address);
}

}  // namespace memwarp::ptx
