#include <cmath>

#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/instructions/basics.hpp"
#include "traces/ptx/instructions/float_modifiers.hpp"
#include "traces/ptx/instructions/opcodes.hpp"

namespace memwarp::ptx {
namespace {

template <Arithmetic Operation, bool Flushes = false, class T>
T apply(T a, T b, T c = 0) {
  if constexpr (Flushes) return flush_result(apply<Operation>(a, b, c), apply<Operation>(2 * a, b, 2 * c));
  if constexpr (Operation == Arithmetic::kAdd) return a + b;
  if constexpr (Operation == Arithmetic::kSubtract) return a - b;
  if constexpr (Operation == Arithmetic::kFused) return std::fma(a, b, c);
  return a * b;
}

/// Has bit 14 of a half set unless that bf16 value is zero, or from 2^-64 to below 2^64.
uint32_t far_from_one(uint32_t pair) {
  const uint32_t magnitudes = pair & 0x7fff7fff;
  const uint32_t doubled = magnitudes + 0x00800080;
  return (magnitudes + 0x7fff7fff) >> 1 & ~(doubled ^ doubled << 1);
}

/// A product of bf16 values can leave the range of a float, at either end, while the result does not.
void fuse_bf16(const Op& op, Warp& warp) {
  const auto in_floats = [](uint32_t a, uint32_t b, uint32_t c) {
    return on_both_halves<Bf16>([](float x, float y, float z) { return fused_to_odd(x, y, z); }, a, b, c);
  };
  const auto in_doubles = [](uint32_t a, uint32_t b, uint32_t c) {
    const auto half = [&](int shift) {
      return kBf16.encode(
          fused_to_odd<double>(Bf16::widen(a >> shift), Bf16::widen(b >> shift), Bf16::widen(c >> shift)));
    };
    return half(0) | half(16) << 16;
  };
  const std::array factors{warp.row(op, 1), warp.row(op, 2)};
  uint32_t far = 0;
  for (size_t lane = 0; lane < kWarpSize; ++lane)
    far |= far_from_one(read_lane<uint32_t>(factors[0], lane)) |
           far_from_one(read_lane<uint32_t>(factors[1], lane));
  if ((far & 0x40004000) != 0)
    return LaneLoop<std::remove_const_t<decltype(in_doubles)>>::active_lanes(op, warp);
  LaneLoop<std::remove_const_t<decltype(in_floats)>>::all_lanes(op, warp);
}

/// As flush_result(), for an f16 result that is still to be rounded.
template <bool Flushes>
float flush_f16(float value) {
  return Flushes && std::fabs(value) < 0x1p-14F * (1 - 0x1p-12F) ? std::copysign(0.0F, value) : value;
}

template <Arithmetic Operation, bool Flushes>
Handler half_handler(Type type) {
  if (const Handler native = native_f16_handler(Operation); native != nullptr && !is_bfloat(type) && !Flushes)
    return native;
  if constexpr (Operation == Arithmetic::kFused) {
    if (is_bfloat(type)) return Vectorised<&fuse_bf16>::select();
    return lanewise([](uint32_t a, uint32_t b, uint32_t c) {
      return on_both_halves<F16>(
          [](float x, float y, float z) { return flush_f16<Flushes>(fused_to_odd(x, y, z)); }, a, b, c);
    });
  } else {
    return for_half(type, []<class Format>(Format) {
      return lanewise([](uint32_t a, uint32_t b) {
        return on_both_halves<Format>(
            [](float x, float y) { return flush_f16<Flushes>(apply<Operation>(x, y)); }, a, b);
      });
    });
  }
}

template <Arithmetic Operation, class T, bool Flushes>
Handler nearest_handler() {
  if constexpr (Operation == Arithmetic::kFused) {
    return lanewise([](T a, T b, T c) { return canonical(apply<Operation, Flushes>(a, b, c)); });
  } else {
    return lanewise([](T a, T b) { return canonical(apply<Operation, Flushes>(a, b)); });
  }
}

template <Arithmetic Operation, class T, bool Flushes>
Handler directed_handler() {
  static constexpr auto kRounded = [](T a, T b, T c, Mode rounding) {
    const ScopedRounding scope(static_cast<Rounding>(rounding.bits));
    const volatile T first = a;
    const volatile T result = apply<Operation, Flushes, T>(first, b, c);
    return canonical<T>(result);
  };
  if constexpr (Operation == Arithmetic::kFused) {
    return per_lane(kRounded);
  } else {
    return per_lane([](T a, T b, Mode rounding) { return kRounded(a, b, 0, rounding); });
  }
}

template <Arithmetic Operation, bool Flushes>
Handler arithmetic_handler(const Decoder& d, Type type, bool nearest) {
  if (is_half(type) && nearest) return half_handler<Operation, Flushes>(type);
  return for_float(d, type, [&]<class T>(T) {
    constexpr bool kFlushes = Flushes && std::is_same_v<T, float>;
    return nearest ? nearest_handler<Operation, T, kFlushes>() : directed_handler<Operation, T, kFlushes>();
  });
}

template <Arithmetic Operation>
void decode_arithmetic(Decoder& d) {
  const Type whole = d.type();
  const Type type = whole == Type::kF32x2 ? Type::kF32 : whole;
  const std::optional<Rounding> rounding = take_rounding(d);
  const bool nearest = rounding.value_or(Rounding::kNearestEven) == Rounding::kNearestEven;
  Node node{.cost = cost_of(float_class(type)),
            .mode = static_cast<uint32_t>(rounding.value_or(Rounding::kNearestEven))};
  // A sum that is subnormal is exact, so it can be flushed afterwards.
  constexpr bool kMultiplies = Operation == Arithmetic::kMultiply || Operation == Arithmetic::kFused;
  const bool flushes = kMultiplies && d.mentions("ftz") && !is_bfloat(type);
  node.handler = flushes ? arithmetic_handler<Operation, kMultiplies>(d, type, nearest)
                         : arithmetic_handler<Operation, false>(d, type, nearest);
  if (!rounding && !kMultiplies) node.shape = Shape::kFloatAdd;
  node.operations =
      (Operation == Arithmetic::kFused ? 2 : 1) * (is_half(type) && bits_of(type) == 32 ? 2 : 1);
  emit_float(d, std::move(node), whole, Operation == Arithmetic::kFused ? 3 : 2, flushes);
}

uint64_t sign_bits(Type type) { return is_half(type) ? 0x80008000 : uint64_t{1} << (bits_of(type) - 1); }

void decode_sign(Decoder& d) {
  const Type type = d.type();
  if (type >= Type::kF32x2) d.unsupported();
  const bool negate = d.opcode() == "neg";
  const Reg value = float_input(d, d.operand(1), type, d.has("ftz"));
  d.emit({.handler = logic_handler(negate ? 2 : 0, type),
          .outputs = {d.output(0, type)},
          .inputs = {value, d.constant(negate ? sign_bits(type) : ~sign_bits(type), type)},
          .cost = cost_of(float_class(type))});
}

void decode_copy_sign(Decoder& d) {
  const Type type = d.type();
  const Handler handler = for_float(d, type, []<class T>(T) {
    return lanewise([](T sign, T magnitude) { return std::copysign(magnitude, sign); });
  });
  d.direct(handler, type, {type, type}, cost_of(OpClass::kInteger));
}

/// The extreme of the magnitudes, with the product of the signs.
float extreme_magnitude(float a, float b, uint32_t mode) {
  const float sign = std::signbit(a) != std::signbit(b) ? -1.0F : 1.0F;
  return canonical(std::copysign(extreme(std::fabs(a), std::fabs(b), mode), sign));
}

template <float (*Choose)(float, float, uint32_t)>
Handler extreme_handler(Type type) {
  if (!is_half(type)) return lanewise([](float a, float b, Mode mode) { return Choose(a, b, mode.bits); });
  return for_half(type, []<class Format>(Format) {
    return lanewise([](uint32_t a, uint32_t b, Mode mode) {
      return on_both_halves<Format>([&](float x, float y) { return Choose(x, y, mode.bits); }, a, b);
    });
  });
}

void decode_float_min_max(Decoder& d) {
  const Type type = d.type();
  Node node{.cost = type == Type::kF64
                        ? Cost{OpClass::kFp64, OpClass::kInteger, OpClass::kInteger, OpClass::kInteger}
                        : Cost{OpClass::kInteger},
            .mode = (d.opcode() == "max" ? kTakesMaximum : 0) | (d.has("NaN") ? kKeepNan : 0)};
  if (type == Type::kF64) {
    node.handler = lanewise([](double a, double b, Mode mode) { return extreme(a, b, mode.bits); });
  } else if (type != Type::kF32 && !is_half(type)) {
    d.unsupported();
  } else {
    node.handler = d.mentions("xorsign") && d.has("abs") && d.has("xorsign")
                       ? extreme_handler<extreme_magnitude>(type)
                       : extreme_handler<extreme<float>>(type);
  }
  if (type != Type::kF32 || d.operand_count() != 4) return emit_float(d, std::move(node), type, 2);
  node.handler = lanewise(
      [](float a, float b, float c, Mode mode) { return extreme(extreme(a, b, mode.bits), c, mode.bits); });
  emit_float(d, std::move(node), type, 3);
}

void decode_test(Decoder& d) {
  const Type type = d.type();
  const Handler handler = for_float(d, type, []<class T>(T) {
    return per_lane([](T a, Mode test) {
      const bool subnormal = std::fpclassify(a) == FP_SUBNORMAL;
      return std::array{
          std::isfinite(a), std::isinf(a), !std::isnan(a), std::isnan(a), std::isfinite(a) && !subnormal,
          subnormal}[test.bits];
    });
  });
  d.direct(handler, Type::kPred, {type}, cost_of(OpClass::kInteger)).mode =
      d.choose_one({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
}

}  // namespace

std::vector<Opcode> float_opcodes() {
  constexpr auto kOnly = Opcode::Types::kFloats;
  return {{"add", decode_arithmetic<Arithmetic::kAdd>, kOnly},
          {"sub", decode_arithmetic<Arithmetic::kSubtract>, kOnly},
          {"mul", decode_arithmetic<Arithmetic::kMultiply>, kOnly},
          {"fma", decode_arithmetic<Arithmetic::kFused>},
          {"mad", decode_arithmetic<Arithmetic::kFused>, kOnly},
          {"neg", decode_sign, kOnly},
          {"abs", decode_sign, kOnly},
          {"copysign", decode_copy_sign},
          {"min", decode_float_min_max, kOnly},
          {"max", decode_float_min_max, kOnly},
          {"testp", decode_test}};
}

}  // namespace memwarp::ptx
