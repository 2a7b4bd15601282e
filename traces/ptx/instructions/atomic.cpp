#include <cmath>

#include "traces/ptx/execute/addressing.hpp"
#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/execute/write_journal.hpp"
#include "traces/ptx/instructions/basics.hpp"
#include "traces/ptx/instructions/float_modifiers.hpp"
#include "traces/ptx/instructions/memory.hpp"
#include "traces/ptx/instructions/opcodes.hpp"

namespace memwarp::ptx {
namespace {

enum AtomicOperation : uint8_t {
  kAdd,
  kMinimum,
  kMaximum,
  kAnd,
  kOr,
  kXor,
  kIncrement,
  kDecrement,
  kExchange,
  kCompareAndSwap
};

template <class T>
T combine_integers(T old, T b, T c, const Op& op) {
  switch (op.mode) {
    case kAdd:
      return static_cast<T>(to_stored(old) + to_stored(b));
    case kMinimum:
      return std::min(old, b);
    case kMaximum:
      return std::max(old, b);
    case kAnd:
      return old & b;
    case kOr:
      return old | b;
    case kXor:
      return old ^ b;
    case kIncrement:
      return old >= b ? 0 : old + 1;
    case kDecrement:
      return old == 0 || old > b ? b : old - 1;
    case kExchange:
      return b;
    default:
      return old == b ? c : old;
  }
}

/// L2's adder flushes subnormal f32 values. In shared memory the addition is an ordinary one.
template <class T>
T add_floats(T old, T b, T /*c*/, const Op& op) {
  const auto flush = [&](T value) {
    return sizeof(T) == 4 && op.space != Space::kShared && std::fpclassify(value) == FP_SUBNORMAL
               ? std::copysign(T{0}, value)
               : value;
  };
  return canonical(flush(flush(old) + flush(b)));
}

template <class Format, class T>
T combine_halves(T old, T b, T /*c*/, const Op& op) {
  const auto combine = [&](float x, float y) {
    return op.mode == kAdd ? x + y : extreme(x, y, op.mode == kMaximum ? kTakesMaximum : 0);
  };
  return static_cast<T>(on_both_halves<Format>(combine, uint32_t{old}, uint32_t{b}));
}

template <class T, T (*Combine)(T, T, T, const Op&)>
void apply_deferred(const Op& op, std::byte* target, const std::byte* operand) {
  for (size_t at = 0; at < op.bytes; at += sizeof(T)) {
    T value;
    T given;
    std::memcpy(&value, target + at, sizeof value);
    std::memcpy(&given, operand + at, sizeof given);
    value = Combine(value, given, T{}, op);
    std::memcpy(target + at, &value, sizeof value);
  }
}

/// Lanes take effect in order, lowest first.
template <class T, T (*Combine)(T, T, T, const Op&)>
void atomic(const Op& op, Warp& warp) {
  if (warp.block->journal != nullptr) {
    if (op.mode == kCompareAndSwap && op.space != Space::kShared) throw WriteJournal::Conflict{};
    warp.block->journal->combine_with(apply_deferred<T, Combine>);
  }
  LanePointers pointers;
  warp.block->resolve(op, warp, "atomic", pointers);
  const size_t count = op.bytes / sizeof(T);
  for_each_bit(warp.lanes, [&](int lane) {
    for (size_t i = 0; i < count; ++i) {
      const size_t operand = op.outputs + 1 + i;
      T old;
      std::memcpy(&old, pointers.lane[lane] + i * sizeof(T), sizeof old);
      const T swapped = op.mode == kCompareAndSwap ? read_lane<T>(warp.row(op, operand + 1), lane) : T{};
      const T given = read_lane<T>(warp.row(op, operand), lane);
      const T updated = ((pointers.deferred >> lane) & 1) != 0 ? given : Combine(old, given, swapped, op);
      std::memcpy(pointers.lane[lane] + i * sizeof(T), &updated, sizeof updated);
      if (op.outputs != 0) write_lane(warp.row(op, i), lane, old);
    }
  });
}

Handler atomic_handler(const Decoder& d, Type type, uint32_t operation) {
  if (!is_float(type))
    return for_integer(d, type, []<class T>(T) -> Handler { return atomic<T, combine_integers<T>>; });
  if (operation > (is_half(type) ? kMaximum : kAdd)) d.unsupported();
  if (!is_half(type))
    return for_float(d, type, []<class T>(T) -> Handler { return atomic<T, add_floats<T>>; });
  return for_half(type, [&]<class Format>(Format) -> Handler {
    return is_half_pair(type) ? atomic<uint32_t, combine_halves<Format, uint32_t>>
                              : atomic<uint16_t, combine_halves<Format, uint16_t>>;
  });
}

void decode_atomic(Decoder& d) {
  const size_t first = d.opcode() == "atom" ? 1 : 0;
  const Space space = take_space(d);
  take_ordering(d);
  d.has("cta");
  d.has("noftz");
  const uint32_t operation =
      d.choose_one({"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"});
  const size_t count = take_vector_size(d);
  const Type type = d.type();
  if (d.parts(first + 1).size() != count || (first != 0 && d.parts(0).size() != count) ||
      count * bytes_of(type) > 16)
    d.unsupported();

  const Address address = d.address(first, space);
  Node node{.handler = atomic_handler(d, type, operation),
            .inputs = {address.base},
            .cost = cost_of(OpClass::kAtomic),
            .mode = operation,
            .effect = Effect::kOrdered,
            .memory = {space, static_cast<uint8_t>(count * bytes_of(type))},
            .offset = address.offset,
            .synchronises = true,
            .adds = operation == kAdd,
            .releases = released_scope(d)};
  take_cache_hints(d, node);
  if (is_float(type)) node.memory.atomic = type == Type::kF64 ? AtomicKind::kDouble : AtomicKind::kFloat;
  for (const Operand& value : d.parts(first + 1)) node.inputs.push_back(d.input(value, type));
  if (operation == kCompareAndSwap) node.inputs.push_back(d.input(first + 2, type));
  for (size_t i = 0; i < count * first; ++i) node.outputs.push_back(d.output(d.parts(0)[i], type));
  d.emit(std::move(node));
}

}  // namespace

std::vector<Opcode> atomic_opcodes() { return {{"atom", decode_atomic}, {"red", decode_atomic}}; }

}  // namespace memwarp::ptx
