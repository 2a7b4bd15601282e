#include <numeric>

#include "traces/ptx/execute/address_fault.hpp"
#include "traces/ptx/execute/addressing.hpp"
#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/hazards/warp_watch.hpp"
#include "traces/ptx/instructions/bulk_copy.hpp"
#include "traces/ptx/instructions/memory.hpp"
#include "traces/ptx/instructions/memory_barrier.hpp"
#include "traces/ptx/instructions/opcodes.hpp"

// `cp.async`. The data moves at once, through registers that the timing model does not see; only the time is
// asynchronous.
namespace memwarp::ptx {
namespace {

/// A lane that reads only some of its bytes may do so at a buffer's very end.
void resolve_shortened(const Op& op, Warp& warp, const std::array<uint32_t, kWarpSize>& sizes,
                       LanePointers& pointers) {
  Op first_byte = op;
  first_byte.bytes = 1;
  warp.block->resolve(first_byte, warp, "load", pointers);
  for_each_bit(warp.lanes, [&](int lane) {
    const uint64_t address = read_lane<uint64_t>(warp.row(op, op.outputs), lane) + op.offset;
    const Buffer& buffer = *warp.block->memory->nearest(address);
    if (address % op.bytes != 0 || address + sizes[lane] > buffer.address + buffer.bytes)
      raise_address_fault(op, warp, lane, "load", Space::kGlobal, address);
  });
}

/// The data arrives a line at a time, so the lanes that read one line go to the banks together.
void order_by_source_line(const Op& op, Warp& warp, LaneMask reading) {
  constexpr uint64_t kLineBytes = 128;
  std::array<uint64_t, kWarpSize> lines;
  for (size_t lane = 0; lane < kWarpSize; ++lane)
    lines[lane] = (read_lane<uint64_t>(warp.row(op, op.outputs), lane) + op.offset) / kLineBytes;
  if (!op.traced || std::ranges::is_sorted(lines)) return;
  std::array<uint8_t, kWarpSize>& order = warp.copy_order.emplace();
  std::iota(order.begin(), order.end(), 0);
  for (LaneMask left = reading, places = reading; left != 0;) {
    const uint64_t line = lines[std::countr_zero(left)];
    for_each_bit(left, [&](int lane) {
      if (lines[lane] != line) return;
      order[std::countr_zero(places)] = static_cast<uint8_t>(lane);
      places &= places - 1;
      left &= ~(1U << lane);
    });
  }
}

/// The second input is how many bytes each lane reads. Zeros make up the rest.
template <bool MovesData>
void read_source(const Op& op, Warp& warp) {
  const LaneMask active = warp.lanes;
  std::array<uint32_t, kWarpSize> sizes;
  const std::byte* asked = warp.row(op, op.outputs + 1);
  const uint32_t whole = op.bytes;
  LaneMask reading = 0;
  LaneMask complete = 0;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    sizes[lane] = std::min(read_lane<uint32_t>(asked, lane), whole);
    reading |= static_cast<uint32_t>(sizes[lane] != 0) << lane;
    complete |= static_cast<uint32_t>(sizes[lane] == whole) << lane;
  }
  warp.lanes = reading &= active;
  LanePointers pointers;
  if ((reading & ~complete) != 0) {
    resolve_shortened(op, warp, sizes, pointers);
  } else {
    warp.block->resolve(op, warp, "load", pointers);
  }
  warp.lanes = active;
  order_by_source_line(op, warp, reading);
  if (!MovesData) return;
  std::array<std::array<uint32_t, 4>, kWarpSize> words;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const uint32_t bytes = ((reading >> lane) & 1) != 0 ? sizes[lane] : 0;
    if (bytes == sizeof words[lane]) {
      std::memcpy(&words[lane], pointers.lane[lane], sizeof words[lane]);
    } else {
      words[lane] = {};
      std::memcpy(&words[lane], pointers.lane[lane], bytes);
    }
  }
  std::array<std::array<uint32_t, kWarpSize>, 4> rows;
  for (size_t lane = 0; lane < kWarpSize; ++lane) {
    for (size_t word = 0; word < rows.size(); ++word) rows[word][lane] = words[lane][word];
  }
  for (int word = 0; word < op.outputs; ++word) std::memcpy(warp.row(op, word), &rows[word], kRowBytes);
}

/// The operand after the size is a count of bytes, or a predicate that says to read none.
Reg bytes_to_read(Decoder& d, uint64_t bytes) {
  if (d.operand_count() < (d.mentions("L2::cache_hint") ? 5 : 4)) return d.constant(bytes, Type::kU32);
  const Reg value = d.input(3, Type::kU32);
  if (d.info(value).bits != 1 && !d.operand(3).negated) return value;
  return d.compute(lanewise([](uint32_t ignore, Mode all) { return ignore != 0 ? 0 : all.bits; }), Type::kU32,
                   {value}, {}, static_cast<uint32_t>(bytes));
}

void decode_transfer(Decoder& d) {
  const uint64_t bytes = d.immediate(2);
  if (take_space(d) != Space::kShared || take_space(d) != Space::kGlobal ||
      (bytes != 4 && bytes != 8 && bytes != 16))
    d.unsupported();
  const Address source = d.address(1, Space::kGlobal);
  if (!d.info(source.base).is_wide()) d.unsupported("its source needs a 64-bit address");
  Node read{.handler = Vectorised<&read_source<true>>::select(),
            .inputs = {source.base, bytes_to_read(d, bytes)},
            .cost = cost_of(OpClass::kLoad),
            .effect = Effect::kPinned,
            .memory = {.space = Space::kGlobal, .bytes = static_cast<uint8_t>(bytes), .asynchronous = true},
            .offset = source.offset,
            .address_handler = Vectorised<&read_source<false>>::select()};
  take_cache_hints(d, read);
  const Address target = d.address(0, Space::kShared);
  Node write{.handler = store_handler(Type::kB32, bytes / 4),
             .inputs = {target.base},
             .cost = cost_of(OpClass::kCopyIn),
             .effect = Effect::kPinned,
             .memory = {Space::kShared, static_cast<uint8_t>(bytes)},
             .offset = target.offset};
  while (read.outputs.size() < bytes / 4)
    write.inputs.push_back(read.outputs.emplace_back(d.temporary(Type::kB32)));
  d.emit(std::move(read));
  d.emit(std::move(write));
}

void commit_copies(const Op& /*op*/, Warp& warp) {
  if (warp.watch != nullptr) warp.watch->commit_copies(warp.lanes);
}

/// The mode is how many groups may stay pending.
void wait_for_copies(const Op& op, Warp& warp) {
  if (warp.watch != nullptr) warp.watch->wait_for_copies(warp.lanes, op.mode);
}

void decode_copy(Decoder& d) {
  if (!d.has("async") || d.mentions("reduce") || d.mentions("prefetch")) d.unsupported();
  if (d.has("bulk")) return decode_bulk_copy(d);
  if (d.has("mbarrier")) return decode_arrive_after_copies(d);
  const auto control = d.choose({"commit_group", "wait_all", "wait_group"});
  if (!control) return decode_transfer(d);
  if (*control <= 1)
    d.emit({.handler = commit_copies, .cost = cost_of(OpClass::kCopyCommit), .effect = Effect::kOrdered});
  if (*control == 0) return;
  const uint64_t pending = *control == 1 ? 0 : d.immediate(0);
  if (pending > kMaxPendingCopyGroups)
    d.warn("more groups of copies may be pending than are modelled, so the wait is longer than on a GPU");
  d.emit({.handler = wait_for_copies,
          .cost = cost_of(OpClass::kCopyWait),
          .mode = static_cast<uint32_t>(pending),
          .effect = Effect::kOrdered,
          .parameter = static_cast<uint16_t>(std::min<uint64_t>(pending, kMaxPendingCopyGroups))});
}

}  // namespace

std::vector<Opcode> async_copy_opcodes() { return {{"cp", decode_copy}}; }

}  // namespace memwarp::ptx
