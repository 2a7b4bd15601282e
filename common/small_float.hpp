#pragma once

#include <cstdint>

namespace memwarp {

enum class Rounding : uint8_t { kNearestEven, kNearestAway, kTowardZero, kDown, kUp };

/// A binary floating-point format of at most 32 bits: sign, exponent, mantissa.
struct FloatFormat {
  int exponent_bits;
  int mantissa_bits;
  /// Without infinities (e4m3) the top exponent holds numbers, and only all ones is NaN.
  bool has_infinity = true;
  /// Without NaN either, as in 4 and 6 bits, every value saturates and NaN becomes the largest.
  bool has_nan = true;

  /// Rounds once. NaN becomes the canonical NaN of NVIDIA GPUs: every bit but the sign set.
  /// With `saturate`, overflow and infinity give the largest finite value.
  uint32_t encode(double value, Rounding rounding = Rounding::kNearestEven, bool saturate = false) const;
  double decode(uint32_t bits) const;
  double smallest_normal() const;
};

constexpr FloatFormat kF32{8, 23};
constexpr FloatFormat kTf32{8, 10};
constexpr FloatFormat kF16{5, 10};
constexpr FloatFormat kBf16{8, 7};
constexpr FloatFormat kE4m3{4, 3, false};
constexpr FloatFormat kE5m2{5, 2};
constexpr FloatFormat kE3m2{3, 2, false, false};
constexpr FloatFormat kE2m3{2, 3, false, false};
constexpr FloatFormat kE2m1{2, 1, false, false};

/// The power of two in the low byte, as microscaling formats store a scale. All ones is NaN.
double decode_e8m0(uint32_t bits);

}  // namespace memwarp
