#include "traces/ptx/instructions/float_modifiers.hpp"

#include <cfenv>

#include "traces/ptx/execute/lanewise.hpp"

namespace memwarp::ptx {
namespace {

Handler flush_handler(Type type) {
  if (type == Type::kF64) return lanewise([](uint64_t a) { return (a << 1 >> 53) == 0 ? a >> 63 << 63 : a; });
  if (!is_half(type))
    return lanewise([](uint32_t a) { return (a & kFloatInfinity) == 0 ? a & 0x80000000 : a; });
  return for_half(type, []<class Format>(Format) {
    return lanewise([](uint32_t a) {
      return a & ((a & Format::kExponentMask) == 0 ? ~0x7fffU : ~0U) &
             (((a >> 16) & Format::kExponentMask) == 0 ? 0x8000ffff : ~0U);
    });
  });
}

/// .sat keeps a value within [0, 1] and turns NaN into 0. .relu only turns negative values into 0.
template <class T>
T limit(T value, bool saturate) {
  const T unit = value > 0 ? (value < 1 ? value : T{1}) : T{0};
  const T rectified = value <= 0 ? T{0} : value;
  return saturate ? unit : rectified;
}

Handler limit_handler(const Decoder& d, Type type) {
  if (!is_half(type)) {
    return for_float(d, type, []<class T>(T) {
      return lanewise([](T a, Mode saturate) { return limit(a, saturate.bits != 0); });
    });
  }
  return for_half(type, []<class Format>(Format) {
    return lanewise([](uint32_t a, Mode saturate) {
      return on_both_halves<Format>([&](float x) { return limit(x, saturate.bits != 0); }, a);
    });
  });
}

/// `scalar` on each half of the operands.
void emit_on_float_pairs(Decoder& d, const Node& scalar, size_t inputs, bool flush, bool flushes_itself) {
  const Handler take_half =
      lanewise([](uint64_t pair, Mode shift) { return static_cast<uint32_t>(pair >> shift.bits); });
  const auto flushed = [&](Reg value, bool is_wanted) {
    return is_wanted ? d.compute(flush_handler(Type::kF32), Type::kF32, {value}) : value;
  };
  Node both{.handler = lanewise([](uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; })};
  for (const uint32_t shift : {0, 32}) {
    Node half = scalar;
    half.shape = Shape::kOther;
    for (size_t index = 1; index <= inputs; ++index)
      half.inputs.push_back(
          flushed(d.compute(take_half, Type::kF32, {d.input(index, Type::kB64)}, {}, shift), flush));
    half.outputs = {d.temporary(Type::kF32)};
    both.inputs.push_back(flushed(d.emit(std::move(half)).outputs.front(), flush && !flushes_itself));
  }
  both.outputs = {d.output(0, Type::kB64)};
  d.emit(std::move(both));
}

}  // namespace

OpClass float_class(Type type) {
  if (is_half(type)) return OpClass::kFp16;
  return type == Type::kF64 ? OpClass::kFp64 : OpClass::kFp32;
}

std::optional<Rounding> take_rounding(Decoder& d) {
  const auto choice = d.choose({"rn", "rna", "rz", "rm", "rp"});
  return choice ? std::optional(static_cast<Rounding>(*choice)) : std::nullopt;
}

Reg float_input(Decoder& d, const Operand& operand, Type type, bool flush) {
  const Reg value = d.input(operand, type);
  return flush ? d.compute(flush_handler(type), type, {value}) : value;
}

void finish_float(Decoder& d, Node node, Type type, bool flush) {
  const auto then = [&](Handler handler, uint32_t mode) {
    node.outputs = {d.temporary(type)};
    node = {.handler = handler, .inputs = d.emit(node).outputs, .mode = mode};
  };
  if (flush) then(flush_handler(type), 0);
  if (const auto saturate = d.choose({"relu", "sat"})) then(limit_handler(d, type), *saturate);
  node.outputs = {d.output(0, type)};
  d.emit(std::move(node));
}

void emit_float(Decoder& d, Node node, Type type, size_t inputs, bool flushes_itself) {
  if (d.operand_count() != inputs + 1) d.unsupported();
  const bool flush = d.has("ftz");
  if (type == Type::kF32x2) return emit_on_float_pairs(d, node, inputs, flush, flushes_itself);
  for (size_t index = 1; index <= inputs; ++index)
    node.inputs.push_back(float_input(d, d.operand(index), type, flush));
  finish_float(d, std::move(node), type, flush && !flushes_itself);
}

ScopedRounding::ScopedRounding(Rounding rounding) {
  std::fesetround(std::array{FE_TONEAREST, FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD,
                             FE_UPWARD}[static_cast<size_t>(rounding)]);
}

ScopedRounding::~ScopedRounding() { std::fesetround(FE_TONEAREST); }

}  // namespace memwarp::ptx
