#include "traces/ptx/instructions/basics.hpp"

#include "traces/ptx/execute/lanewise.hpp"

namespace memwarp::ptx {

Handler move_handler(Type type) {
  return for_width(type, []<class T>(T) { return lanewise([](T a) { return a; }); });
}

Handler add_handler(Type type) {
  return for_width(type, []<class T>(T) { return lanewise([](T a, T b) -> T { return a + b; }); });
}

Handler resize_handler(Type from, Type to) {
  const auto make = [&]<class From>(From) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): extending the sign is the point
    return for_width(to, []<class To>(To) { return lanewise([](From a) { return static_cast<To>(a); }); });
  };
  switch (bits_of(from)) {
    case 8:
      return is_signed(from) ? make(int8_t{}) : make(uint8_t{});
    case 16:
      return is_signed(from) ? make(int16_t{}) : make(uint16_t{});
    case 64:
      return make(uint64_t{});
    default:
      return is_signed(from) ? make(int32_t{}) : make(uint32_t{});
  }
}

Handler logic_handler(uint32_t operation, Type type) {
  return for_width(type, [&]<class T>(T) {
    if (operation == 0) return lanewise([](T a, T b) -> T { return a & b; });
    if (operation == 1) return lanewise([](T a, T b) -> T { return a | b; });
    return lanewise([](T a, T b) -> T { return a ^ b; });
  });
}

Reg resize(Decoder& decoder, Reg value, Type from, Type to) {
  const Reg result = decoder.temporary(to);
  decoder.emit(
      {.handler = resize_handler(from, to), .outputs = {result}, .inputs = {value}, .shape = Shape::kResize});
  return result;
}

Reg add_constant(Decoder& decoder, Reg value, uint64_t addend) {
  const Type type = decoder.info(value).is_wide() ? Type::kU64 : Type::kU32;
  const Reg result = decoder.temporary(type);
  decoder.emit({.handler = add_handler(type),
                .outputs = {result},
                .inputs = {value, decoder.constant(addend, type)},
                .shape = Shape::kAdd});
  return result;
}

Reg negate_predicate(Decoder& decoder, Reg predicate) {
  return decoder.compute(logic_handler(2, Type::kPred), Type::kPred,
                         {predicate, decoder.constant(1, Type::kPred)});
}

}  // namespace memwarp::ptx
