#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/instructions/basics.hpp"
#include "traces/ptx/instructions/opcodes.hpp"

namespace memwarp::ptx {
namespace {

using enum OpClass;
constexpr Type kWord = Type::kB32;

template <uint32_t Operation>
void decode_binary(Decoder& d) {
  const Type type = d.type();
  const Shape shape = std::array{Shape::kAnd, Shape::kOr, Shape::kLogic}[Operation];
  d.direct(logic_handler(Operation, type), type, {type, type}, per_word(kInteger, type), shape);
}

void decode_not(Decoder& d) {
  const Type type = d.type();
  // Any instruction can negate a predicate as it reads it.
  Node& node = d.direct(logic_handler(2, type), type, {type},
                        type == Type::kPred ? Cost{} : per_word(kInteger, type), Shape::kLogic);
  node.inputs.push_back(d.constant(type == Type::kPred ? 1 : ~uint64_t{0}, type));
}

void decode_is_zero(Decoder& d) {
  const Type type = d.type();
  const Handler handler =
      for_integer(d, type, []<class T>(T) { return per_lane([](T a) -> T { return a == 0 ? 1 : 0; }); });
  d.direct(handler, type, {type}, cost_of(kInteger, 2));
}

void decode_three_input_logic(Decoder& d) {
  d.type();
  const Handler handler = lanewise([](uint32_t a, uint32_t b, uint32_t c, Mode table) {
    const auto entry = [&](uint32_t index) { return -((table.bits >> index) & 1); };
    const auto pick = [](uint32_t selector, uint32_t one, uint32_t zero) {
      return (selector & one) | (~selector & zero);
    };
    return pick(a, pick(b, pick(c, entry(7), entry(6)), pick(c, entry(5), entry(4))),
                pick(b, pick(c, entry(3), entry(2)), pick(c, entry(1), entry(0))));
  });
  d.direct(handler, kWord, {kWord, kWord, kWord}, cost_of(kInteger)).mode =
      static_cast<uint32_t>(d.immediate(4));
}

void decode_shift_left(Decoder& d) {
  const Type type = d.type();
  const Handler handler = for_width(type, []<class T>(T) {
    return lanewise([](T a, uint32_t count) -> T {
      return (a << (count & (8 * sizeof(T) - 1))) & -static_cast<T>(count < 8 * sizeof(T));
    });
  });
  const bool by_constant = d.operand(2).kind == Operand::Kind::kInteger;
  d.direct(handler, type, {type, Type::kU32}, per_word(by_constant ? kIntegerAdd : kInteger, type),
           Shape::kShiftLeft);
}

void decode_shift_right(Decoder& d) {
  const Type type = d.type();
  const Handler handler = for_integer(d, type, []<class T>(T) {
    using Full = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<Stored<T>>, Stored<T>>;
    return lanewise([](T a, uint32_t count) -> Full {
      constexpr uint32_t kLast = 8 * sizeof(Full) - 1;
      const Full shifted = Full{a} >> (count < kLast ? count : kLast);
      return std::is_signed_v<T> || count <= kLast ? shifted : 0;
    });
  });
  d.direct(handler, type, {type, Type::kU32}, per_word(kInteger, type));
}

void decode_funnel_shift(Decoder& d) {
  d.type();
  constexpr uint32_t kRight = 1;
  constexpr uint32_t kClamp = 2;
  const Handler handler = lanewise([](uint32_t low, uint32_t high, uint32_t amount, Mode mode) {
    const uint32_t count = (mode.bits & kClamp) != 0 ? std::min(amount, 32U) : amount & 31;
    return static_cast<uint32_t>((uint64_t{high} << 32 | low) >>
                                 ((mode.bits & kRight) != 0 ? count : 32 - count));
  });
  d.direct(handler, kWord, {kWord, kWord, kWord}, cost_of(kInteger)).mode =
      d.choose_one({"l", "r"}) * kRight | d.choose_one({"wrap", "clamp"}) * kClamp;
}

void decode_permute(Decoder& d) {
  d.type();
  Reg selector = d.input(3, kWord);
  if (const auto pattern = d.choose({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"})) {
    // Each named mode is four ordinary selectors, of which the operand's low bits pick one.
    constexpr std::array<uint64_t, 6> kSelectors{0x6543'5432'4321'3210, 0x0123'7012'6701'5670,
                                                 0x3333'2222'1111'0000, 0x3333'3222'3211'3210,
                                                 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
    const Handler pick = lanewise(
        [](uint64_t four, uint32_t index) { return static_cast<uint32_t>(four >> (16 * (index & 3))); });
    selector = d.compute(pick, kWord, {d.constant(kSelectors[*pattern], Type::kB64), selector});
  }
  const Handler handler = lanewise([](uint32_t a, uint32_t b, uint32_t selectors) {
    const auto byte = [&](uint32_t position) {
      const uint32_t nibble = selectors >> (4 * position);
      const uint32_t value = (((nibble & 4) != 0 ? b : a) >> (8 * (nibble & 3))) & 0xff;
      return ((nibble & 8) != 0 ? -(value >> 7) & 0xff : value) << (8 * position);
    };
    return byte(0) | byte(1) | byte(2) | byte(3);
  });
  d.emit(
      {handler, {d.output(0, kWord)}, {d.input(1, kWord), d.input(2, kWord), selector}, cost_of(kInteger)});
}

}  // namespace

std::vector<Opcode> logic_opcodes() {
  return {{"and", decode_binary<0>},  {"or", decode_binary<1>},    {"xor", decode_binary<2>},
          {"not", decode_not},        {"cnot", decode_is_zero},    {"lop3", decode_three_input_logic},
          {"shl", decode_shift_left}, {"shr", decode_shift_right}, {"shf", decode_funnel_shift},
          {"prmt", decode_permute}};
}

}  // namespace memwarp::ptx
