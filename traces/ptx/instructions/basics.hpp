#pragma once

#include "traces/ptx/lower/decoder.hpp"

/// Small pieces that several families of instructions are made of.
namespace memwarp::ptx {

/// Calls `make` with a value of the unsigned type that stores `type`. For operations whose low bits do not
/// depend on the high ones.
template <class Make>
Handler for_width(Type type, Make make) {
  return bits_of(type) == 64 ? make(uint64_t{}) : make(uint32_t{});
}

/// Calls `make` with a value of the C++ type of a 32-bit or 64-bit integer type.
template <class Make>
Handler for_word(const Decoder& decoder, Type type, Make make) {
  if (type == Type::kS32) return make(int32_t{});
  if (type == Type::kS64) return make(int64_t{});
  if (type == Type::kU32 || type == Type::kB32) return make(uint32_t{});
  if (type != Type::kU64 && type != Type::kB64) decoder.unsupported();
  return make(uint64_t{});
}

/// As for_word(), and for 16-bit types too.
template <class Make>
Handler for_integer(const Decoder& decoder, Type type, Make make) {
  if (type == Type::kS16) return make(int16_t{});
  if (type == Type::kU16 || type == Type::kB16) return make(uint16_t{});
  return for_word(decoder, type, make);
}

/// One instruction for each 32 bits of the type.
inline Cost per_word(OpClass op, Type type) { return cost_of(op, bits_of(type) == 64 ? 2 : 1); }

Handler move_handler(Type type);
Handler add_handler(Type type);
/// Extends by the signedness of `from`, or truncates, to the storage of `to`.
Handler resize_handler(Type from, Type to);
/// AND, OR or XOR for 0, 1 or 2, in the order in which PTX lists them.
Handler logic_handler(uint32_t operation, Type type);

// These add nodes that cost nothing.
Reg resize(Decoder& decoder, Reg value, Type from, Type to);
Reg add_constant(Decoder& decoder, Reg value, uint64_t addend);
Reg negate_predicate(Decoder& decoder, Reg predicate);

}  // namespace memwarp::ptx
