#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/instructions/basics.hpp"
#include "traces/ptx/instructions/float_modifiers.hpp"
#include "traces/ptx/instructions/opcodes.hpp"

namespace memwarp::ptx {
namespace {

using enum OpClass;

// A comparison is the set of outcomes for which it holds.
constexpr uint32_t kLess = 1;
constexpr uint32_t kEqual = 2;
constexpr uint32_t kGreater = 4;
constexpr uint32_t kUnordered = 8;
constexpr uint32_t kUpperHalf = 16;

uint32_t take_comparison(Decoder& d) {
  if (const auto unsigned_form = d.choose({"lo", "ls", "hi", "hs"})) {
    return std::array{kLess, kLess | kEqual, kGreater, kGreater | kEqual}[*unsigned_form];
  }
  return 1 + d.choose_one({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu", "gtu",
                           "neu", "geu"});
}

template <class T>
uint32_t holds(T a, T b, uint32_t outcomes) {
  uint32_t outcome = std::is_floating_point_v<T> ? kUnordered : kGreater;
  if constexpr (std::is_floating_point_v<T>) outcome = a > b ? kGreater : outcome;
  outcome = a == b ? kEqual : outcome;
  outcome = a < b ? kLess : outcome;
  return (outcome & outcomes) != 0 ? 1 : 0;
}

Handler compare_handler(const Decoder& d, Type type) {
  const auto plain = []<class T>(T) {
    return lanewise([](T a, T b, Mode mode) { return holds(a, b, mode.bits); });
  };
  if (!is_half(type)) return is_float(type) ? for_float(d, type, plain) : for_integer(d, type, plain);
  return for_half(type, []<class Format>(Format) {
    return lanewise([](uint32_t a, uint32_t b, Mode mode) {
      const uint32_t shift = mode.bits & kUpperHalf;
      return holds(Format::widen(a >> shift), Format::widen(b >> shift), mode.bits);
    });
  });
}

/// The results of `setp` or `set`: the comparison, and with `both` its opposite or that of the upper halves.
std::vector<Reg> compare(Decoder& d, Type type, bool both) {
  const uint32_t outcomes = take_comparison(d);
  const bool flush = d.has("ftz");
  const std::vector<Reg> inputs{float_input(d, d.operand(1), type, flush),
                                float_input(d, d.operand(2), type, flush)};
  const Cost cost =
      type == Type::kF64 || is_half(type) ? cost_of(float_class(type)) : per_word(kInteger, type);
  std::vector<Reg> results{d.temporary(Type::kPred)};
  d.emit({compare_handler(d, type), results, inputs, cost, outcomes, Shape::kCompare});
  if (both) {
    results.push_back(is_half_pair(type) ? d.compute(compare_handler(d, type), Type::kPred, inputs, {},
                                                     outcomes | kUpperHalf)
                                         : negate_predicate(d, results.front()));
  }
  if (const auto operation = d.choose({"and", "or", "xor"})) {
    const Reg other = d.input(3, Type::kPred);
    for (Reg& result : results)
      result = d.compute(logic_handler(*operation, Type::kPred), Type::kPred, {result, other});
  }
  return results;
}

void decode_set_predicate(Decoder& d) {
  const std::span<const Operand> targets = d.parts(0);
  const std::vector<Reg> results = compare(d, d.type(), targets.size() > 1);
  for (size_t index = 0; index < results.size(); ++index)
    d.assign(targets[index], Type::kPred, results[index]);
}

void decode_set(Decoder& d) {
  const Type result = d.type();
  const Type type = d.type();
  const bool pair = is_half_pair(type);
  uint32_t truth = pair ? 0xffff : ~0U;
  if (is_half(result)) truth = is_bfloat(result) ? Bf16::kOne : F16::kOne;
  if (result == Type::kF32) truth = to_stored(1.0F);
  std::vector<Reg> results = compare(d, type, pair);
  results.resize(2, d.constant(0, Type::kPred));
  const Handler handler = lanewise(
      [](uint32_t low, uint32_t high, Mode one) { return (-low & one.bits) | (-high & one.bits) << 16; });
  d.emit({handler, {d.output(0, result)}, results, cost_of(kInteger, is_float(type) ? 0 : 1), truth});
}

Handler select_handler(Type type) {
  return for_width(
      type, []<class T>(T) { return lanewise([](T a, T b, uint32_t first) { return first != 0 ? a : b; }); });
}

void decode_select(Decoder& d) {
  const Type type = d.type();
  d.direct(select_handler(type), type, {type, type, Type::kPred}, per_word(kInteger, type));
}

void decode_select_by_sign(Decoder& d) {
  const Type type = d.type();
  const Type test = d.type();
  const Reg value = float_input(d, d.operand(3), test, d.has("ftz"));
  const Reg first = d.compute(compare_handler(d, test), Type::kPred, {value, d.constant(0, test)},
                              cost_of(kInteger), kGreater | kEqual);
  d.emit({select_handler(type),
          {d.output(0, type)},
          {d.input(1, type), d.input(2, type), first},
          per_word(kInteger, type)});
}

}  // namespace

std::vector<Opcode> comparison_opcodes() {
  return {{"setp", decode_set_predicate},
          {"set", decode_set},
          {"selp", decode_select},
          {"slct", decode_select_by_sign}};
}

}  // namespace memwarp::ptx
