#include "traces/ptx/instructions/memory.hpp"

#include "traces/ptx/execute/addressing.hpp"
#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/instructions/memory_barrier.hpp"
#include "traces/ptx/instructions/opcodes.hpp"

namespace memwarp::ptx {
namespace {

/// Calls `visit(lane, element, pointer)`. With the pointers in a known pattern, the first loop vectorises.
template <class T, size_t Count, class Visit>
void for_each_element(const LanePointers& pointers, Visit visit) {
  if (std::byte* first = pointers.lane[0]; pointers.contiguous) {
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      for (size_t i = 0; i < Count; ++i) visit(lane, i, first + (lane * Count + i) * sizeof(T));
    }
  } else {
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      for (size_t i = 0; i < Count; ++i) visit(lane, i, pointers.lane[lane] + i * sizeof(T));
    }
  }
}

template <class T, size_t Count>
void load(const Op& op, Warp& warp) {
  LanePointers pointers;
  pointers.scratch = {};
  warp.block->resolve(op, warp, "load", pointers);
  alignas(64) std::array<std::array<Stored<T>, kWarpSize>, Count> values;
  for_each_element<T, Count>(pointers, [&](size_t lane, size_t i, const std::byte* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    values[i][lane] = to_stored(value);
  });
  for (size_t i = 0; i < Count; ++i) std::memcpy(warp.row(op, i), &values[i], sizeof values[i]);
}

template <class T, size_t Count>
void store(const Op& op, Warp& warp) {
  LanePointers pointers;
  warp.block->resolve(op, warp, "store", pointers);
  alignas(64) std::array<std::array<Stored<T>, kWarpSize>, Count> values;
  for (size_t i = 0; i < Count; ++i) std::memcpy(&values[i], warp.row(op, 1 + i), sizeof values[i]);
  for_each_element<T, Count>(pointers, [&](size_t lane, size_t i, std::byte* to) {
    const auto value = static_cast<T>(values[i][lane]);
    std::memcpy(to, &value, sizeof value);
  });
}

template <class Make>
Handler for_elements(Type type, size_t count, Make make) {
  const auto with_count = [&]<class T>(T) {
    if constexpr (sizeof(T) < 8) {
      if (count == 4) return make(T{}, std::integral_constant<size_t, 4>{});
    }
    return count == 2 ? make(T{}, std::integral_constant<size_t, 2>{})
                      : make(T{}, std::integral_constant<size_t, 1>{});
  };
  switch (bits_of(type)) {
    case 8:
      return is_signed(type) ? with_count(int8_t{}) : with_count(uint8_t{});
    case 16:
      return is_signed(type) ? with_count(int16_t{}) : with_count(uint16_t{});
    case 32:
      return with_count(uint32_t{});
    default:
      return with_count(uint64_t{});
  }
}

/// A kernel's parameters are constants. Every other parameter lives in a frame, and on a GPU in a register.
Space parameter_space(Decoder& d, size_t address_operand) {
  const std::vector<Operand>& parts = d.operand(address_operand).parts;
  if (const auto symbol = parts.empty() ? std::nullopt : d.symbol(parts.front())) return symbol->space;
  return d.builder().function().is_kernel ? Space::kConstant : Space::kLocal;
}

void decode_access(Decoder& d) {
  if (d.has("async")) return decode_asynchronous_store(d);
  const bool is_load = d.opcode() != "st";
  const size_t address_operand = is_load ? 1 : 0;
  const bool is_parameter = d.choose({"param", "param::entry", "param::func"}).has_value();
  const Space space = is_parameter ? parameter_space(d, address_operand) : take_space(d);
  const size_t count = take_vector_size(d);
  const Type type = d.type();
  const std::span<const Operand> values = d.parts(is_load ? 0 : 1);
  if (values.size() != count || type == Type::kPred || count * bytes_of(type) > 16) d.unsupported();

  const Address address = d.address(address_operand, space);
  Node node{.handler = is_load ? load_handler(type, count) : store_handler(type, count),
            .inputs = {address.base},
            .cost = cost_of(is_load ? OpClass::kLoad : OpClass::kStore),
            .effect = is_load ? Effect::kRead : Effect::kWrite,
            .memory = {space, static_cast<uint8_t>(count * bytes_of(type))},
            .offset = address.offset};
  d.has("nc");
  take_cache_hints(d, node);
  node.is_volatile = d.mentions("volatile");
  node.releases = released_scope(d);
  if (take_ordering(d)) {
    node.effect = Effect::kOrdered;
    node.synchronises = true;
    // Only L2 is common to all SMs.
    if (!d.has("cta")) node.memory.l1 = CacheHint::kBypass;
  }
  if (is_parameter && space == Space::kLocal) {
    node.effect = Effect::kOrdered;
    node.cost.clear();
  }
  for (const Operand& value : values) {
    if (is_load) {
      node.outputs.push_back(d.output(value, type));
    } else {
      node.inputs.push_back(d.input(value, type));
    }
  }
  d.emit(std::move(node));
}

void decode_prefetch(Decoder& d) {
  take_space(d);
  d.choose({"L1", "L2", "L2::evict_last", "L2::evict_normal"});
  if (!d.has("tensormap")) d.warn("prefetch instructions are not modelled, and fetch nothing");
  d.emit({.cost = cost_of(OpClass::kInteger), .effect = Effect::kPinned});
}

void decode_create_policy(Decoder& d) {
  d.has("fractional");
  while (d.choose({"L2::evict_last", "L2::evict_normal", "L2::evict_first", "L2::evict_unchanged"})) {
  }
  d.assign(d.operand(0), d.type(), d.constant(0, Type::kB64));
}

}  // namespace

Space take_space(Decoder& d) {
  using enum Space;
  const auto choice =
      d.choose({"global", "shared", "shared::cta", "shared::cluster", "local", "const", "param"});
  return choice ? std::array{kGlobal, kShared, kShared, kShared, kLocal, kConstant, kConstant}[*choice]
                : kGeneric;
}

bool take_ordering(Decoder& d) {
  d.has("weak");
  d.has("mmio");
  d.choose({"cluster", "gpu", "sys"});
  return d.choose({"volatile", "relaxed", "acquire", "release", "acq_rel"}).has_value();
}

FenceScope released_scope(const Decoder& d) {
  if (!d.mentions("release") && !d.mentions("acq_rel")) return FenceScope::kNone;
  return d.mentions("cta") || d.mentions("cluster") ? FenceScope::kCluster : FenceScope::kGrid;
}

size_t take_vector_size(Decoder& d) { return size_t{1} << d.choose({"v1", "v2", "v4"}).value_or(0); }

void take_cache_hints(Decoder& d, Node& node) {
  using enum CacheHint;
  MemoryInfo& memory = node.memory;
  d.choose({"ca", "wb", "wt", "L1::evict_normal", "L1::evict_unchanged"});
  d.has("L2::evict_normal");
  if (d.choose({"cg", "cv", "L1::no_allocate"})) memory.l1 = kBypass;
  if (d.choose({"cs", "lu"})) memory.l1 = memory.l2 = kEvictFirst;
  if (const auto last = d.choose({"L1::evict_first", "L1::evict_last"}))
    memory.l1 = *last != 0 ? kEvictLast : kEvictFirst;
  if (const auto last = d.choose({"L2::evict_first", "L2::evict_last"}))
    memory.l2 = *last != 0 ? kEvictLast : kEvictFirst;
  if (const auto size = d.choose({"L2::64B", "L2::128B", "L2::256B"})) memory.prefetch_bytes = 64 << *size;
  if (d.has("L2::cache_hint")) d.warn("cache policies from createpolicy are not modelled");
}

Handler load_handler(Type type, size_t count) {
  return for_elements(type, count, []<class T, class Count>(T, Count) {
    return Vectorised<&load<T, Count::value>>::select();
  });
}

Handler store_handler(Type type, size_t count) {
  return for_elements(type, count, []<class T, class Count>(T, Count) {
    return Vectorised<&store<std::make_unsigned_t<T>, Count::value>>::select();
  });
}

std::vector<Opcode> memory_opcodes() {
  return {{"ld", decode_access},          {"ldu", decode_access},
          {"st", decode_access},          {"prefetch", decode_prefetch},
          {"prefetchu", decode_prefetch}, {"createpolicy", decode_create_policy}};
}

}  // namespace memwarp::ptx
