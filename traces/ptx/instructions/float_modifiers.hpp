#pragma once

#include <cmath>

#include "common/small_float.hpp"
#include "traces/ptx/instructions/half.hpp"
#include "traces/ptx/lower/decoder.hpp"

/// What floating-point instructions have in common: .ftz, .sat, .relu, rounding modes and NaN.
namespace memwarp::ptx {

/// A GPU gives one f32 NaN, whatever went in.
template <class T>
T canonical(T value) {
  if constexpr (std::is_same_v<T, float>) return std::isnan(value) ? std::bit_cast<float>(0x7fffffff) : value;
  return value;
}

/// Calls `make` with a float or a double.
template <class Make>
Handler for_float(const Decoder& decoder, Type type, Make make) {
  if (type != Type::kF32 && type != Type::kF64) decoder.unsupported();
  return type == Type::kF32 ? make(float{}) : make(double{});
}

OpClass float_class(Type type);
/// Takes .rn, .rna, .rz, .rm or .rp.
std::optional<Rounding> take_rounding(Decoder& d);
/// An input, with subnormal values flushed to zero if `flush` is set.
Reg float_input(Decoder& d, const Operand& operand, Type type, bool flush);
/// Adds `node` with operand 0 as its output, after flushing it if asked and after any .sat or .relu.
void finish_float(Decoder& d, Node node, Type type, bool flush);
/// Adds `node` on the statement's operands, all of `type`, with all the modifiers above.
void emit_float(Decoder& d, Node node, Type type, size_t inputs);

/// Sets the host's rounding mode for its lifetime. Operands must pass through `volatile` meanwhile.
class ScopedRounding {
 public:
  explicit ScopedRounding(Rounding rounding);
  ScopedRounding(const ScopedRounding&) = delete;
  ScopedRounding& operator=(const ScopedRounding&) = delete;
  ~ScopedRounding();
};

}  // namespace memwarp::ptx
