#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/instructions/basics.hpp"
#include "traces/ptx/instructions/opcodes.hpp"

namespace memwarp::ptx {
namespace {

constexpr Type kLaneWord = Type::kB32;

/// Returns the lanes that have met those that execute it from another arm of a branch. CUDA leaves undefined
/// what happens if members are missing beyond that.
LaneMask other_members(const Op& op, Warp& warp, size_t mask_operand) {
  if (warp.lanes == warp.live || warp.lanes == 0) return 0;
  Exchange& exchange = warp.cooperation.exchange;
  const LaneMask others = (exchange.unread & warp.lanes) != 0 ? exchange.met & ~warp.lanes : 0;
  exchange.unread &= ~warp.lanes;
  const auto members = read_lane<uint32_t>(warp.row(op, mask_operand), std::countr_zero(warp.lanes));
  if ((members & warp.live & ~warp.lanes & ~others) != 0)
    warp.block->warnings.insert(
        describe_source(warp, op.source) +
        ": lanes in this warp-wide operation's mask do not execute it, which CUDA leaves undefined");
  return others;
}

/// Returns the lanes that take part, and fills in their `values`.
template <class T>
LaneMask gather_members(const Op& op, Warp& warp, size_t mask_operand, std::array<T, kWarpSize>& values) {
  std::memcpy(values.data(), warp.row(op, op.outputs), sizeof values);
  const LaneMask others = other_members(op, warp, mask_operand);
  for_each_bit(others,
               [&](int lane) { values[lane] = static_cast<T>(warp.cooperation.exchange.operands[lane]); });
  return warp.lanes | others;
}

enum Shuffle : uint8_t { kUp, kDown, kButterfly, kIndex };

template <Shuffle Kind>
void shuffle(const Op& op, Warp& warp) {
  std::array<uint32_t, kWarpSize> values;
  std::array<int32_t, kWarpSize> from;
  std::array<uint32_t, kWarpSize> in_range;
  gather_members(op, warp, 5, values);
  const std::byte* distances = warp.row(op, 3);
  const std::byte* controls = warp.row(op, 4);
  for (int32_t lane = 0; lane < kWarpSize; ++lane) {
    const int32_t b = read_lane<int32_t>(distances, lane) & 31;
    const auto control = read_lane<int32_t>(controls, lane);
    const int32_t segment = (control >> 8) & 31;
    const int32_t bound = (lane & segment) | (control & 31 & ~segment);
    const int32_t source = std::array{lane - b, lane + b, lane ^ b, (lane & segment) | (b & ~segment)}[Kind];
    const bool valid = Kind == kUp ? source >= bound : source <= bound;
    in_range[lane] = valid ? 1 : 0;
    from[lane] = valid ? source : lane;
  }
  std::byte* output = warp.row(op, 0);
  for (int lane = 0; lane < kWarpSize; ++lane) write_lane(output, lane, values[from[lane]]);
  std::memcpy(warp.row(op, 1), in_range.data(), sizeof in_range);
}

/// The result, and the predicate that may follow it after a bar.
std::vector<Reg> result_and_predicate(Decoder& d) {
  const std::span<const Operand> targets = d.parts(0);
  return {d.output(targets[0], kLaneWord),
          targets.size() > 1 ? d.output(targets[1], Type::kPred) : d.temporary(Type::kPred)};
}

Reg member_mask(Decoder& d, size_t operand) {
  return d.has("sync") ? d.input(operand, kLaneWord) : d.constant(kAllLanes, kLaneWord);
}

/// They depend on which lanes are active, so they stay where they are.
void emit_collective(Decoder& d, Node node) {
  node.effect = Effect::kPinned;
  node.is_collective = !node.inputs.empty();
  if (node.is_collective) node.lane_check = [](const Op& op, Warp& warp) { other_members(op, warp, 0); };
  d.emit(std::move(node));
}

void decode_shuffle(Decoder& d) {
  d.type();
  const std::array handlers{Vectorised<&shuffle<kUp>>::select(), Vectorised<&shuffle<kDown>>::select(),
                            Vectorised<&shuffle<kButterfly>>::select(),
                            Vectorised<&shuffle<kIndex>>::select()};
  emit_collective(d,
                  {handlers[d.choose_one({"up", "down", "bfly", "idx"})],
                   result_and_predicate(d),
                   {d.input(1, kLaneWord), d.input(2, kLaneWord), d.input(3, kLaneWord), member_mask(d, 4)},
                   cost_of(OpClass::kShuffle)});
}

void vote(const Op& op, Warp& warp) {
  std::array<uint32_t, kWarpSize> votes;
  const LaneMask present = gather_members(op, warp, 2, votes);
  const LaneMask all_yes = true_lanes(reinterpret_cast<const std::byte*>(votes.data()));
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const LaneMask members = read_lane<uint32_t>(warp.row(op, 2), lane) & present;
    const LaneMask yes = all_yes & members;
    const bool verdict = std::array{yes == members, yes != 0, yes == members || yes == 0, false}[op.mode];
    write_lane<uint32_t>(warp.row(op, 0), lane, op.mode == 3 ? yes : static_cast<uint32_t>(verdict));
  }
}

void decode_vote(Decoder& d) {
  emit_collective(d, {vote,
                      {d.output(0, d.type())},
                      {d.input(1, Type::kPred), member_mask(d, 2)},
                      cost_of(OpClass::kInteger),
                      d.choose_one({"all", "any", "uni", "ballot"})});
}

void decode_active_mask(Decoder& d) {
  const Handler handler = [](const Op& op, Warp& warp) { fill_row(warp.row(op, 0), warp.lanes); };
  emit_collective(d, {handler, {d.output(0, d.type())}, {}, cost_of(OpClass::kInteger)});
}

/// Calls `visit(lane, members, values)` for each active lane, on a copy of the values.
template <class T, class Visit>
void for_each_group(const Op& op, Warp& warp, Visit visit) {
  const size_t mask_operand = op.outputs + 1;
  std::array<T, kWarpSize> values;
  const LaneMask present = gather_members(op, warp, mask_operand, values);
  for_each_bit(warp.lanes, [&](int lane) {
    visit(lane, read_lane<uint32_t>(warp.row(op, mask_operand), lane) & present, values);
  });
}

template <class T>
void match(const Op& op, Warp& warp) {
  for_each_group<T>(op, warp, [&](int lane, LaneMask members, const auto& values) {
    LaneMask same = 0;
    for_each_bit(members, [&](int other) { same |= values[other] == values[lane] ? 1U << other : 0; });
    write_lane(warp.row(op, 0), lane, op.mode == 0 || same == members ? same : 0);
    write_lane(warp.row(op, 1), lane, same == members);
  });
}

void decode_match(Decoder& d) {
  const Type type = d.type();
  emit_collective(d, {for_width(type, []<class T>(T) -> Handler { return match<T>; }),
                      result_and_predicate(d),
                      {d.input(1, type), member_mask(d, 2)},
                      cost_of(OpClass::kShuffle),
                      d.choose_one({"any", "all"})});
}

template <class T>
void reduce(const Op& op, Warp& warp) {
  for_each_group<T>(op, warp, [&](int lane, LaneMask members, const auto& values) {
    T total = values[lane];
    for_each_bit(members & ~(1U << lane), [&](int other) {
      const T value = values[other];
      const auto sum = static_cast<T>(to_stored(total) + to_stored(value));
      total = std::array<T, 6>{sum,           std::min(total, value), std::max(total, value),
                               total & value, total | value,          total ^ value}[op.mode];
    });
    write_lane(warp.row(op, 0), lane, total);
  });
}

void decode_reduce(Decoder& d) {
  emit_collective(d, {is_signed(d.type()) ? reduce<int32_t> : reduce<uint32_t>,
                      {d.output(0, kLaneWord)},
                      {d.input(1, kLaneWord), member_mask(d, 2)},
                      cost_of(OpClass::kShuffle),
                      d.choose_one({"add", "min", "max", "and", "or", "xor"})});
}

}  // namespace

std::vector<Opcode> warp_opcodes() {
  return {{"shfl", decode_shuffle},
          {"vote", decode_vote},
          {"activemask", decode_active_mask},
          {"match", decode_match},
          {"redux", decode_reduce, Opcode::Types::kIntegers}};
}

}  // namespace memwarp::ptx
