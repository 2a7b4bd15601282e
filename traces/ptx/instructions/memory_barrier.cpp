#include "traces/ptx/instructions/memory_barrier.hpp"

#include <fmt/format.h>
#include <utility>
#include <vector>
#include "common/bits.hpp"
#include "traces/ptx/execute/addressing.hpp"
#include "traces/ptx/hazards/warp_watch.hpp"
#include "traces/ptx/instructions/basics.hpp"
#include "traces/ptx/instructions/memory.hpp"
#include "traces/ptx/instructions/opcodes.hpp"

namespace memwarp::ptx {
namespace {

// An `mbarrier`'s state is kept beside shared memory, not in it. The token that an arrival returns is the
// phase.
constexpr uint8_t kObjectBytes = 8;
constexpr uint32_t kMaxCount = (1 << 20) - 1;

enum ArrivalMode : uint8_t { kPlainArrival, kDropsOut, kAfterCopies };

MemoryBarrier& barrier_at(const Op& op, const Warp& warp, int lane, uint32_t address) {
  auto& barriers = warp.block->cluster->memory_barriers;
  const auto found = barriers.find(with_rank(warp, address));
  if (found == barriers.end())
    raise_fault(warp, lane, op.source, fmt::format("no mbarrier has been initialised at {:#x}", address));
  return found->second;
}

/// Calls `visit(lanes, address)` for each mbarrier that the operand names, with its rank in the address.
template <class Visit>
void for_each_barrier(const Op& op, const Warp& warp, size_t operand, Visit visit) {
  const std::byte* addresses = warp.row(op, operand);
  for (LaneMask left = warp.lanes; left != 0;) {
    const int first = std::countr_zero(left);
    const auto address = read_lane<uint32_t>(addresses, first);
    LaneMask lanes = 0;
    for (int lane = 0; lane < kWarpSize; ++lane)
      lanes |= static_cast<LaneMask>(read_lane<uint32_t>(addresses, lane) == address) << lane;
    barrier_at(op, warp, first, address);
    visit(lanes & left, with_rank(warp, address));
    left &= ~lanes;
  }
}

void end_phase_if_complete(MemoryBarrier& barrier, const Warp& warp, uint32_t address) {
  if (barrier.pending != 0 || barrier.pending_bytes != 0) return;
  if (warp.watch != nullptr) warp.watch->end_phase(with_rank(warp, address));
  barrier.pending = barrier.expected;
  barrier.previous = std::exchange(barrier.current, {});
  ++barrier.phase;
}

void initialise(const Op& op, Warp& warp) {
  for_each_bit(warp.lanes, [&](int lane) {
    const auto address = read_lane<uint32_t>(warp.row(op, 0), lane);
    const auto count = read_lane<uint32_t>(warp.row(op, 1), lane);
    locate_range(op, warp, lane, Space::kShared, address, kObjectBytes, kObjectBytes);
    if (count == 0 || count > kMaxCount)
      raise_fault(warp, lane, op.source, fmt::format("an mbarrier cannot expect {} arrivals", count));
    warp.block->cluster->memory_barriers[with_rank(warp, address)] = {count, count};
    if (warp.watch != nullptr) warp.watch->initialise_memory_barrier(op, lane, with_rank(warp, address));
  });
}

/// The inputs are the address, the arrivals, and the bytes that are to come.
void arrive(const Op& op, Warp& warp) {
  if (warp.watch != nullptr) {
    for_each_barrier(op, warp, 1, [&](LaneMask lanes, uint32_t address) {
      warp.watch->arrive_at_memory_barrier(op, lanes, address);
      if (op.mode == kAfterCopies) warp.watch->hand_copies_to(lanes, address);
    });
  }
  const Signals* signalled = nullptr;
  for_each_bit(warp.lanes, [&](int lane) {
    const auto input = [&](int index) { return read_lane<uint32_t>(warp.row(op, 1 + index), lane); };
    MemoryBarrier& barrier = barrier_at(op, warp, lane, input(0));
    if (signalled != &barrier.current || barrier.current.sent == 0)
      warp.stream.add_semaphore(warp.block->cluster->signal(barrier.current), true);
    signalled = &barrier.current;
    barrier.pending_bytes += static_cast<int32_t>(input(2));
    barrier.expected -= op.mode == kDropsOut ? input(1) : 0;
    barrier.pending -= input(1);
    if (barrier.pending < 0)
      raise_fault(warp, lane, op.source, "more threads arrive at an mbarrier than its phase expects");
    write_lane(warp.row(op, 0), lane, barrier.phase);
    end_phase_if_complete(barrier, warp, input(0));
  });
  warp.stream.add_semaphore({});
}

/// With a mode, only the parity of the phase is given.
void test(const Op& op, Warp& warp) {
  stream::Semaphore semaphore;
  LaneMask passing = 0;
  Observation& observed = warp.cooperation.observed;
  if (warp.lanes != 0) observed = {observed.count + 1};
  for_each_bit(warp.lanes, [&](int lane) {
    const auto address = read_lane<uint32_t>(warp.row(op, 1), lane);
    const MemoryBarrier& barrier = barrier_at(op, warp, lane, address);
    const bool is_complete =
        ((barrier.phase ^ read_lane<uint32_t>(warp.row(op, 2), lane)) & (op.mode != 0 ? 1 : UINT32_MAX)) != 0;
    passing |= static_cast<LaneMask>(is_complete) << lane;
    if (is_complete) semaphore = barrier.previous.awaited();
    observed.digest = mix_bits(observed.digest + address) + 2 * barrier.phase + (is_complete ? 1 : 0);
  });
  warp.stream.add_semaphore(semaphore);
  if (warp.watch != nullptr) {
    for_each_barrier(op, warp, 1, [&](LaneMask lanes, uint32_t address) {
      warp.watch->test_memory_barrier(op, lanes, address, lanes & passing);
    });
  }
  for_each_bit(warp.lanes, [&](int lane) { write_lane(warp.row(op, 0), lane, (passing >> lane) & 1); });
}

Reg zero(Decoder& d) { return d.constant(0, Type::kU32); }

void emit_arrival(Decoder& d, OpClass op, Reg state, std::vector<Reg> inputs,
                  ArrivalMode mode = kPlainArrival) {
  d.emit({.handler = arrive,
          .outputs = {state},
          .inputs = std::move(inputs),
          .cost = {op, OpClass::kIntegerAdd},
          .mode = mode,
          .effect = Effect::kOrdered,
          .memory = {Space::kShared}});
}

Reg negated(Decoder& d, Reg value) {
  return d.compute(lanewise([](uint32_t a) { return -a; }), Type::kU32, {value});
}

void decode_memory_barrier(Decoder& d) {
  enum Action : uint8_t { kInit, kInvalidate, kExpect, kComplete, kArrive, kDrop, kTest, kTry };
  const uint32_t action = d.choose_one(
      {"init", "inval", "expect_tx", "complete_tx", "arrive", "arrive_drop", "test_wait", "try_wait"});
  take_space(d);
  take_ordering(d);
  d.has("cta");
  d.type();
  const Reg address = shared_address(d, action >= kArrive ? 1 : 0);
  if (action == kInvalidate) {
    d.emit({.cost = cost_of(OpClass::kIntegerAdd), .effect = Effect::kOrdered});
  } else if (action == kInit) {
    d.emit({.handler = initialise,
            .inputs = {address, d.input(1, Type::kU32)},
            .cost = cost_of(OpClass::kIntegerAdd),
            .effect = Effect::kOrdered});
  } else if (action >= kTest) {
    d.emit({.handler = test,
            .outputs = {d.output(0, Type::kPred)},
            .inputs = {address, d.input(2, Type::kU32)},
            .cost = {OpClass::kAwait, OpClass::kIntegerAdd},
            .mode = d.has("parity") ? 1U : 0U,
            .effect = Effect::kOrdered,
            .memory = {Space::kShared},
            .synchronises = true,
            .parameter = 1});
  } else if (action < kArrive) {
    const Reg bytes = d.input(1, Type::kU32);
    emit_arrival(d, OpClass::kSignal, d.temporary(Type::kB64),
                 {address, zero(d), action == kExpect ? bytes : negated(d, bytes)});
  } else {
    d.has("noComplete");
    const Reg one = d.constant(1, Type::kU32);
    const Reg given = d.operand_count() > 2 ? d.input(2, Type::kU32) : one;
    const bool expects = d.has("expect_tx");
    emit_arrival(d, OpClass::kSignal, d.output(0, Type::kB64),
                 {address, expects ? one : given, expects ? given : zero(d)},
                 action == kDrop ? kDropsOut : kPlainArrival);
  }
}

}  // namespace

uint32_t with_rank(const Warp& warp, uint32_t address) {
  return address >> kRankShift != 0 ? address : address | (warp.block->rank + 1) << kRankShift;
}

Reg whole_address(Decoder& d, const Address& address) {
  return address.offset == 0 ? address.base : add_constant(d, address.base, address.offset);
}

Reg shared_address(Decoder& d, size_t operand) {
  const Reg address = whole_address(d, d.address(operand, Space::kShared));
  return d.info(address).is_wide() ? resize(d, address, Type::kU64, Type::kU32) : address;
}

void complete_bytes(const Op& op, Warp& warp, int lane, uint32_t address, int64_t bytes) {
  MemoryBarrier& barrier = barrier_at(op, warp, lane, address);
  warp.stream.add_semaphore(warp.block->cluster->signal(barrier.current), true);
  barrier.pending_bytes -= bytes;
  if (warp.watch != nullptr) {
    warp.watch->arrive_at_memory_barrier(op, 1U << lane, address);
    warp.watch->finish_transfer(address);
  }
  end_phase_if_complete(barrier, warp, address);
}

void decode_arrive_after_copies(Decoder& d) {
  if (!d.has("arrive")) d.unsupported();
  take_space(d);
  d.type();
  emit_arrival(d, OpClass::kSignalAfterCopies, d.temporary(Type::kB64),
               {shared_address(d, 0), d.constant(d.has("noinc") ? 1 : 0, Type::kU32), zero(d)}, kAfterCopies);
}

void decode_asynchronous_store(Decoder& d) {
  if (!d.has("mbarrier::complete_tx::bytes")) d.unsupported();
  take_space(d);
  take_ordering(d);
  const size_t count = take_vector_size(d);
  const Type type = d.type();
  const auto bytes = static_cast<uint8_t>(count * bytes_of(type));
  if (d.parts(1).size() != count || bytes > 16) d.unsupported();
  Node store{.handler = store_handler(type, count),
             .inputs = {shared_address(d, 0)},
             .cost = cost_of(OpClass::kStore),
             .effect = Effect::kOrdered,
             .memory = {Space::kShared, bytes}};
  for (const Operand& value : d.parts(1)) store.inputs.push_back(d.input(value, type));
  d.emit(std::move(store));
  emit_arrival(d, OpClass::kSignal, d.temporary(Type::kB64),
               {shared_address(d, 2), zero(d), d.constant(-int64_t{bytes}, Type::kU32)});
}

std::vector<Opcode> memory_barrier_opcodes() { return {{"mbarrier", decode_memory_barrier}}; }

}  // namespace memwarp::ptx
