#include <cmath>

#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/instructions/basics.hpp"
#include "traces/ptx/instructions/convert_value.hpp"
#include "traces/ptx/instructions/float_modifiers.hpp"
#include "traces/ptx/instructions/mma.hpp"
#include "traces/ptx/instructions/opcodes.hpp"

namespace memwarp::ptx {
namespace {

using enum OpClass;

Handler general_handler(Type from, Type to) {
  return for_width(from, [&]<class From>(From) {
    return for_width(to, []<class To>(To) {
      return per_lane([](From a, Mode mode) {
        return static_cast<To>(convert_value(a, std::bit_cast<Conversion>(mode.bits)));
      });
    });
  });
}

Handler to_f32_handler(Type from) {
  switch (from) {
    case Type::kS8:
      return lanewise([](int8_t a) { return static_cast<float>(a); });
    case Type::kS16:
      return lanewise([](int16_t a) { return static_cast<float>(a); });
    case Type::kU16:
      return lanewise([](uint16_t a) { return static_cast<float>(a); });
    case Type::kS32:
      return lanewise([](int32_t a) { return static_cast<float>(a); });
    case Type::kU32:
      return lanewise([](uint32_t a) { return static_cast<float>(a); });
    case Type::kF16:
      return lanewise([](uint32_t a) { return canonical(F16::widen(a)); });
    case Type::kBf16:
      return lanewise([](uint32_t a) { return Bf16::widen(a); });
    case Type::kF32:
      return move_handler(from);
    case Type::kF64:
      return lanewise([](double a) { return canonical(static_cast<float>(a)); });
    default:
      return nullptr;
  }
}

Handler f32_to_s32_handler() {
  return lanewise([](float a, Mode mode) {
    const float whole =
        std::bit_cast<Conversion>(mode.bits).rounding == Rounding::kTowardZero ? a : std::nearbyint(a);
    const float bounded = whole > -0x1p31F ? whole : -0x1p31F;
    const auto value = static_cast<int32_t>(bounded < 0x1p31F && !std::isnan(a) ? bounded : 0);
    return whole >= 0x1p31F ? INT32_MAX : value;
  });
}

/// A vectorised handler for the forms that inner loops use. Null for the others.
Handler fast_handler(Conversion c) {
  if (c.from == Type::kF32 && c.to == Type::kS32 &&
      (c.rounding == Rounding::kTowardZero || c.rounding == Rounding::kNearestEven)) {
    return f32_to_s32_handler();
  }
  if (c.rounding != Rounding::kNearestEven || c.to_integer || c.finite || c.relu || c.flushes) return nullptr;
  if (c.to == Type::kF32) return to_f32_handler(c.from);
  if (c.from == Type::kF32 && is_half(c.to)) {
    return for_half(c.to,
                    []<class Format>(Format) { return lanewise([](float a) { return Format::narrow(a); }); });
  }
  if (c.from == Type::kE4m3x2 && c.to == Type::kF16x2)
    return lanewise([](uint32_t a) { return F16::narrow(widen_element(MmaElement::kE4m3, a)); });
  if (c.from == Type::kE5m2x2 && c.to == Type::kF16x2)
    return lanewise([](uint32_t a) { return F16::narrow(widen_element(MmaElement::kE5m2, a)); });
  if (c.from == Type::kS16 && c.to == Type::kF16)
    return lanewise([](int16_t a) { return F16::narrow(static_cast<float>(a)); });
  if (c.from == Type::kS32 && c.to == Type::kF16)
    return lanewise([](int32_t a) { return F16::narrow(static_cast<float>(a)); });
  if (c.from == Type::kF32 && c.to == Type::kF64) return lanewise([](float a) { return double{a}; });
  if (c.from == Type::kS32 && c.to == Type::kF64)
    return lanewise([](int32_t a) { return static_cast<double>(a); });
  return nullptr;
}

Node conversion_node(Conversion conversion, Reg value) {
  const Handler fast = fast_handler(conversion);
  return {.handler = fast != nullptr ? fast : general_handler(conversion.from, conversion.to),
          .inputs = {value},
          .mode = std::bit_cast<uint32_t>(conversion)};
}

/// Most conversions run on the slow special-function pipe. The exceptions are what fast dequantization uses.
OpClass conversion_class(Conversion c) {
  if (c.from == Type::kF64 || c.to == Type::kF64) return kFp64;
  if (c.to_integer) return kSpecial;
  if (c.from == c.to) return float_class(c.to);
  if (c.from == Type::kF16 && c.to == Type::kF32) return kFp16;
  if (is_float(c.from) && is_float(c.to)) return kInteger;
  return bits_of(c.from) == 32 && c.to == Type::kF32 && c.rounding != Rounding::kDown &&
                 c.rounding != Rounding::kUp
             ? kInteger
             : kSpecial;
}

bool is_pair(Type type) { return is_half_pair(type) || type >= Type::kE4m3x2; }

void decode_to_pair(Decoder& d, Conversion conversion) {
  const Type word = Type::kB32;
  Reg high = d.input(1, conversion.from);
  Reg low = is_pair(conversion.from) ? high : d.input(2, conversion.from);
  if (is_pair(conversion.from))
    high = d.compute(lanewise([](uint32_t a, Mode shift) { return a >> shift.bits; }), word, {low}, {},
                     bits_of(conversion.from) / 2);
  for (Reg* element : {&low, &high}) {
    Node node = conversion_node(conversion, *element);
    node.outputs = {* element = d.temporary(word)};
    d.emit(std::move(node));
  }
  d.emit({lanewise([](uint32_t a, uint32_t b, Mode shift) { return a | b << shift.bits; }),
          {d.output(0, conversion.to)},
          {low, high},
          cost_of(kInteger),
          static_cast<uint32_t>(bits_of(conversion.to) / 2)});
}

void decode_between_integers(Decoder& d, Type to, Type from) {
  Reg value = d.input(1, from);
  const Reg target = d.output(0, to);
  if (d.has("sat")) {
    d.emit({general_handler(from, to),
            {target},
            {value},
            cost_of(kInteger, 2),
            std::bit_cast<uint32_t>(Conversion{from, to})});
    return;
  }
  const bool fills_register = d.info(target).declared && d.info(target).bits == bits_of(to);
  const bool truncates = bits_of(to) <= bits_of(from);
  if (truncates && fills_register && (bits_of(from) == 64) == (bits_of(to) == 64))
    return d.assign(d.operand(0), to, value);
  if (!truncates && bits_of(to) < 32 && !fills_register) value = resize(d, value, from, Type::kU32);
  if (truncates && bits_of(from) == 64 && bits_of(to) < 32) value = resize(d, value, from, Type::kU32);
  // A register that is wider than the result takes it extended.
  const Type extended = bits_of(to) < 32 && (truncates || !fills_register) ? to : from;
  const bool is_free = bits_of(extended) >= 32 && (truncates || !is_signed(from));
  d.emit({.handler = resize_handler(extended, to),
          .outputs = {target},
          .inputs = {value},
          .cost = cost_of(kInteger, is_free ? 0 : 1),
          .shape = Shape::kResize});
}

/// cvt.pack: two saturated integers, below the bits that a third operand shifts in.
void decode_packing_conversion(Decoder& d) {
  const uint32_t form = d.choose_one({"u16", "s16", "u8", "s8", "u4", "s4", "u2", "s2"});
  d.has("sat");
  d.has("s32");
  const Type word = Type::kB32;
  const Handler handler = per_lane([](int32_t a, int32_t b, uint32_t c, Mode mode) {
    const uint32_t bits = 16 >> (mode.bits / 2);
    const auto mask = static_cast<int32_t>(low_bits(bits));
    const int32_t lowest = mode.bits % 2 != 0 ? -(mask / 2) - 1 : 0;
    const auto field = [&](int32_t value) {
      return static_cast<uint32_t>(std::clamp(value, lowest, lowest + mask) & mask);
    };
    return (c << bits | field(a)) << bits | field(b);
  });
  const Reg above = d.has("b32") ? d.input(3, word) : d.constant(0, word);
  d.emit(
      {handler, {d.output(0, word)}, {d.input(1, word), d.input(2, word), above}, cost_of(kInteger), form});
}

void decode_convert(Decoder& d) {
  if (d.has("pack")) return decode_packing_conversion(d);
  const Type to = d.type();
  const Type from = d.type();
  if (to == Type::kF32x2 || from == Type::kF32x2) d.unsupported();
  if (!is_float(to) && !is_float(from)) return decode_between_integers(d, to, from);

  Conversion conversion{from, to, take_rounding(d).value_or(Rounding::kNearestEven)};
  if (const auto whole = d.choose({"rni", "rnai", "rzi", "rmi", "rpi"})) {
    conversion.rounding = static_cast<Rounding>(*whole);
    conversion.to_integer = true;
  }
  conversion.finite = d.has("satfinite");
  conversion.relu = d.has("relu");
  if (is_pair(to)) return decode_to_pair(d, conversion);

  const bool flush = d.has("ftz");
  if (!is_float(to)) d.has("sat");
  conversion.flushes = flush && from == Type::kF64 && to == Type::kF32;
  // On its way to f16 a subnormal is not flushed, and so may round away from zero.
  const bool flush_input = flush && from == Type::kF32 && to != Type::kF16;
  Node node = conversion_node(conversion, float_input(d, d.operand(1), from, flush_input));
  node.cost = cost_of(conversion_class(conversion));
  finish_float(d, std::move(node), to, flush && to == Type::kF32);
}

}  // namespace

std::vector<Opcode> conversion_opcodes() { return {{"cvt", decode_convert}}; }

}  // namespace memwarp::ptx
