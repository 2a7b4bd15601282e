#include "traces/ptx/execute/addressing.hpp"

#include "traces/ptx/execute/address_fault.hpp"
#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/execute/write_journal.hpp"
#include "traces/ptx/hazards/warp_watch.hpp"

namespace memwarp::ptx {
namespace {

/// A range of device addresses and where it is on the host.
struct Region {
  uint64_t address = 0;
  uint64_t bytes = 0;
  std::byte* data = nullptr;
  uint64_t lane_stride = 0;  ///< Each thread has a local memory of its own.
  const Buffer* buffer = nullptr;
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
  return buffer == nullptr ? Region{} : Region{buffer->address, buffer->bytes, buffer->data, 0, buffer};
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
                        LanePointers& pointers, Region& region) {
  constexpr auto kLanes = static_cast<LaneMask>(low_bits(Count));
  if (warp.lanes != kLanes || op.space == Space::kGeneric || op.space == Space::kLocal ||
      (op.space == Space::kConstant && op.writes))
    return false;
  region = region_for(warp, op.space, addresses[0]);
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

RegionAccess describe(const Op& op, const Region& region, LaneMask lanes, const LaneAddresses& addresses) {
  uint64_t steady = 0;
  std::array<uint64_t, kWarpSize + 2> padded{};
  std::ranges::copy(addresses, padded.begin() + 2);
  for (uint64_t lane = 0; lane < kWarpSize; ++lane)
    steady |= static_cast<uint64_t>(padded[lane] + padded[lane + 2] == 2 * padded[lane + 1]) << lane;
  return {&op, lanes, static_cast<LaneMask>(steady), region.buffer, region.address, region.data};
}

[[gnu::noinline]] void keep_in_journal(const Op& op, Warp& warp, const Region& region, LaneMask lanes,
                                       const LaneAddresses& addresses, LanePointers& pointers) {
  WriteJournal& journal = *warp.block->journal;
  journal.note(region.buffer, op.writes);
  WriteJournal::Observer observer;
  if (warp.watch != nullptr && (op.writes || warp.watch->watches(region.buffer))) {
    if (op.writes) observer = warp.watch->defer(describe(op, region, lanes, addresses), addresses);
    if (!observer) throw WriteJournal::Conflict{};
  }
  if (op.writes) journal.defer(op, lanes, pointers, std::move(observer));
}

/// Tells the journal or the search for hazards of the lanes that lie in a region. Either may redirect them.
void announce(const Op& op, Warp& warp, Space space, const Region& region, LaneMask lanes,
              const LaneAddresses& addresses, LanePointers& pointers) {
  if (journal_for(warp, space) != nullptr)
    return keep_in_journal(op, warp, region, lanes, addresses, pointers);
  if (warp.watch == nullptr) return;
  if (space == Space::kShared ||
      (space == Space::kGlobal && (op.writes || warp.watch->watches(region.buffer))))
    warp.watch->access(describe(op, region, lanes, addresses), addresses, pointers);
}

void add_to_trace(const Op& op, Warp& warp, Space space, LaneMask lanes, LaneAddresses& addresses,
                  bool continues) {
  if (!op.traced) return;
  for (uint64_t lane = 0; space == Space::kLocal && lane < kWarpSize; ++lane)
    addresses[lane] = interleaved_local_address(addresses[lane], op.bytes, lane);
  if (space == Space::kShared && warp.copy_order) [[unlikely]] {
    const LaneAddresses own = addresses;
    for (size_t place = 0; place < kWarpSize; ++place) addresses[place] = own[(*warp.copy_order)[place]];
    warp.copy_order.reset();
  }
  warp.stream.add_access(space, lanes, addresses, continues);
}

void resolve_in_space(const Op& op, Warp& warp, const char* verb, Space space, LaneMask lanes,
                      LaneAddresses& addresses, bool continues, LanePointers& pointers) {
  for (LaneMask left = lanes; left != 0;) {
    const int lane = std::countr_zero(left);
    if (space == Space::kConstant && op.writes)
      raise_fault(warp, lane, op.source, "a kernel cannot write constant memory",
                  KernelFault::Kind::kOutOfBounds);
    const Region region = region_for(warp, space, addresses[lane]);
    const LaneMask found = locate(region, addresses, left, op.bytes, pointers);
    if (((found >> lane) & 1) == 0) raise_address_fault(op, warp, lane, verb, space, addresses[lane]);
    announce(op, warp, space, region, found, addresses, pointers);
    left &= ~found;
  }
  add_to_trace(op, warp, space, lanes, addresses, continues);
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
  if (Region region; locate_first_lanes<kWarpSize>(op, warp, addresses, pointers, region) ||
                     locate_first_lanes<kWarpSize / 2>(op, warp, addresses, pointers, region)) {
    announce(op, warp, op.space, region, warp.lanes, addresses, pointers);
    add_to_trace(op, warp, op.space, warp.lanes, addresses, false);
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
  if (WriteJournal* journal = journal_for(warp, space)) {
    journal->note(region.buffer, false);
    if (warp.watch != nullptr && warp.watch->watches(region.buffer)) throw WriteJournal::Conflict{};
  }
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
