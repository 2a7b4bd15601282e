#include "traces/ptx/instructions/convert_value.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/bits.hpp"
#include "traces/ptx/instructions/float_modifiers.hpp"

namespace memwarp::ptx {
namespace {

using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64, "must hold every 64-bit integer");

const FloatFormat& format_of(Type type) {
  if (is_half(type)) return is_bfloat(type) ? kBf16 : kF16;
  if (type == Type::kE4m3x2) return kE4m3;
  if (type == Type::kE5m2x2) return kE5m2;
  if (type == Type::kE3m2x2) return kE3m2;
  if (type == Type::kE2m3x2) return kE2m3;
  if (type == Type::kE2m1x2) return kE2m1;
  return type == Type::kTf32 ? kTf32 : kF32;
}

Exact decode(uint64_t bits, Type type) {
  if (type == Type::kF64) return std::bit_cast<double>(bits);
  if (type == Type::kUe8m0x2) return decode_e8m0(static_cast<uint32_t>(bits));
  if (is_float(type)) return format_of(type).decode(static_cast<uint32_t>(bits));
  const int spare = 64 - bits_of(type);
  if (is_signed(type)) return static_cast<Exact>(static_cast<int64_t>(bits << spare) >> spare);
  return static_cast<Exact>(bits << spare >> spare);
}

Exact round_to_integer(Exact value, Rounding rounding) {
  if (rounding == Rounding::kTowardZero) return std::trunc(value);
  if (rounding == Rounding::kDown) return std::floor(value);
  return rounding == Rounding::kUp ? std::ceil(value) : std::nearbyint(value);
}

double round_to_double(Exact value, Rounding rounding) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto nearest = static_cast<double>(value);
  const bool down = rounding == Rounding::kDown || (rounding == Rounding::kTowardZero && value > 0);
  const bool up = rounding == Rounding::kUp || (rounding == Rounding::kTowardZero && value < 0);
  if (down && nearest > value) return std::nextafter(nearest, -kInfinity);
  return up && nearest < value ? std::nextafter(nearest, kInfinity) : nearest;
}

/// Marking an inexact double by its lowest bit lets a narrower format round it as if once.
double round_to_odd(Exact value) {
  const double truncated = round_to_double(value, Rounding::kTowardZero);
  return truncated == value ? truncated : std::bit_cast<double>(std::bit_cast<uint64_t>(truncated) | 1);
}

uint64_t to_integer(Exact value, Conversion conversion) {
  const int bits = bits_of(conversion.to);
  if (std::isnan(value)) {
    const uint64_t top_bit = is_signed(conversion.to) ? ~low_bits(bits - 1) : uint64_t{1} << (bits - 1);
    return conversion.from == Type::kF64 || bits == 64 ? top_bit : 0;
  }
  if (!is_signed(conversion.to))
    return static_cast<uint64_t>(std::clamp<Exact>(value, 0, static_cast<Exact>(low_bits(bits))));
  const auto largest = static_cast<Exact>(low_bits(bits - 1));
  return static_cast<uint64_t>(static_cast<int64_t>(std::clamp(value, -largest - 1, largest)));
}

/// The exponent alone, without the sign. The smallest stands for zero too.
uint64_t to_e8m0(Exact value, Conversion conversion) {
  constexpr int kBias = 127;
  if (std::isnan(value)) return UINT8_MAX;
  const Exact size = std::clamp<Exact>(std::fabs(value), 0x1p-127L, 0x1p128L);
  const int exponent = std::ilogb(size);
  const bool rises = conversion.rounding == Rounding::kUp && size != std::ldexp(1.0L, exponent);
  return std::min(exponent + kBias + (rises ? 1 : 0), conversion.finite ? UINT8_MAX - 1 : UINT8_MAX);
}

/// cvt.rna works on the bits, and takes a NaN for one more number past the largest.
uint64_t round_away_to_tf32(uint32_t bits, bool finite) {
  constexpr uint32_t kStep = 1 << (kF32.mantissa_bits - kTf32.mantissa_bits);
  const auto is_number = [](uint32_t word) { return std::isfinite(std::bit_cast<float>(word)); };
  const uint32_t rounded = (bits + (is_number(bits) ? kStep / 2 : 0)) & -kStep;
  return finite && !is_number(rounded) ? rounded - kStep : rounded;
}

}  // namespace

uint64_t convert_value(uint64_t bits, Conversion conversion) {
  if (conversion.to == Type::kTf32 && conversion.rounding == Rounding::kNearestAway)
    return round_away_to_tf32(static_cast<uint32_t>(bits), conversion.finite);
  Exact value = decode(bits, conversion.from);
  if (conversion.to_integer) value = round_to_integer(value, conversion.rounding);
  if (conversion.relu && value <= 0) value = 0;
  if (!is_float(conversion.to)) return to_integer(value, conversion);
  if (conversion.to == Type::kUe8m0x2) return to_e8m0(value, conversion);
  if (conversion.to == Type::kF64)
    return std::bit_cast<uint64_t>(round_to_double(value, conversion.rounding));
  const auto encode = [&](Exact exact) {
    return format_of(conversion.to).encode(round_to_odd(exact), conversion.rounding, conversion.finite);
  };
  const uint32_t encoded = encode(value);
  if (conversion.flushes)
    return std::bit_cast<uint32_t>(
        flush_result(std::bit_cast<float>(encoded), std::bit_cast<float>(encode(2 * value))));
  return conversion.to == Type::kTf32 ? encoded << (kF32.mantissa_bits - kTf32.mantissa_bits) : encoded;
}

}  // namespace memwarp::ptx
