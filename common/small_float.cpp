#include "common/small_float.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "common/bits.hpp"

namespace memwarp {
namespace {

constexpr int kDoubleMantissaBits = 52;
constexpr int kDoubleBias = 1023;

int bias_of(const FloatFormat& format) { return (1 << (format.exponent_bits - 1)) - 1; }

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + kDoubleBias) << kDoubleMantissaBits);
}

/// Whether a magnitude grows when the `dropped` bits, whose halfway point is `half`, are rounded away.
bool rounds_up(Rounding rounding, bool negative, bool odd, uint64_t dropped, uint64_t half) {
  switch (rounding) {
    case Rounding::kNearestEven:
      return dropped > half || (dropped == half && odd);
    case Rounding::kNearestAway:
      return dropped >= half;
    case Rounding::kDown:
      return negative && dropped != 0;
    case Rounding::kUp:
      return !negative && dropped != 0;
    case Rounding::kTowardZero:
      break;
  }
  return false;
}

}  // namespace

uint32_t FloatFormat::encode(double value, Rounding rounding, bool saturate) const {
  const auto nan = static_cast<uint32_t>(low_bits(exponent_bits + mantissa_bits));
  if (std::isnan(value)) return nan;
  const bool negative = std::signbit(value);
  const uint32_t sign = negative ? nan + 1 : 0;
  const uint32_t beyond_finite = has_infinity
                                     ? static_cast<uint32_t>(low_bits(exponent_bits)) << mantissa_bits
                                     : nan + (has_nan ? 0 : 1);
  saturate = saturate || !has_nan;
  if (std::isinf(value)) return sign | (beyond_finite - (saturate ? 1 : 0));

  const auto bits = std::bit_cast<uint64_t>(std::fabs(value));
  const auto biased = static_cast<int>(bits >> kDoubleMantissaBits);
  const uint64_t significand =
      (bits & low_bits(kDoubleMantissaBits)) | (biased != 0 ? 1ULL << kDoubleMantissaBits : 0);
  const int exponent = biased - kDoubleBias + bias_of(*this);
  const int shift = std::min(kDoubleMantissaBits - mantissa_bits + std::max(1 - exponent, 0), 63);
  // The significand's leading one adds the last step of the exponent; a carry out of rounding adds another.
  uint64_t magnitude =
      (static_cast<uint64_t>(std::max(exponent - 1, 0)) << mantissa_bits) + (significand >> shift);
  if (rounds_up(rounding, negative, (magnitude & 1) != 0, significand & low_bits(shift),
                1ULL << (shift - 1))) {
    ++magnitude;
  }
  if (magnitude < beyond_finite) return sign | static_cast<uint32_t>(magnitude);
  const bool to_infinity = !saturate && rounds_up(rounding, negative, true, 1, 1);
  return sign | (beyond_finite - (to_infinity ? 0 : 1));
}

double FloatFormat::decode(uint32_t bits) const {
  const uint64_t mantissa = bits & low_bits(mantissa_bits);
  const uint64_t exponent = (bits >> mantissa_bits) & low_bits(exponent_bits);
  const double sign = ((bits >> (exponent_bits + mantissa_bits)) & 1) != 0 ? -1 : 1;
  if (has_nan && exponent == low_bits(exponent_bits)) {
    if (has_infinity && mantissa == 0) return sign * std::numeric_limits<double>::infinity();
    if (has_infinity || mantissa == low_bits(mantissa_bits)) return std::numeric_limits<double>::quiet_NaN();
  }
  const uint64_t significand = exponent == 0 ? mantissa : mantissa | (1ULL << mantissa_bits);
  const int scale = std::max(static_cast<int>(exponent), 1) - bias_of(*this) - mantissa_bits;
  return sign * static_cast<double>(significand) * power_of_two(scale);
}

double decode_e8m0(uint32_t bits) {
  const auto biased = static_cast<uint8_t>(bits);
  return biased == UINT8_MAX ? std::numeric_limits<double>::quiet_NaN()
                             : power_of_two(biased - bias_of(kF32));
}

double FloatFormat::smallest_normal() const { return power_of_two(1 - bias_of(*this)); }

}  // namespace memwarp
