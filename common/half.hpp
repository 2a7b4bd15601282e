#pragma once

#include <bit>
#include <cstdint>

/// The 16-bit formats, converted without branches so that loops over lanes vectorise. Narrowing rounds to
/// the nearest even, and makes NaN canonical.
namespace memwarp {

constexpr uint32_t kHalfNan = 0x7fff;
constexpr uint32_t kFloatInfinity = 0x7f800000;

struct F16 {
  static constexpr uint32_t kOne = 0x3c00;
  static constexpr uint32_t kExponentMask = 0x7c00;

  static float widen(uint32_t bits) {
    const uint32_t magnitude = bits & 0x7fff;
    const uint32_t rebias = magnitude >= kExponentMask ? 2 * kRebias : kRebias;
    const auto subnormal =
        std::bit_cast<uint32_t>(static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F);
    return std::bit_cast<float>((bits & 0x8000) << 16 |
                                (magnitude < 0x400 ? subnormal : (magnitude << 13) + rebias));
  }

  static uint32_t narrow(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    const uint32_t magnitude = bits & 0x7fffffff;
    // Adding a half leaves a subnormal's rounded mantissa in the low bits.
    const uint32_t subnormal =
        std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - std::bit_cast<uint32_t>(0.5F);
    const uint32_t normal = (magnitude - kRebias + 0xfff + ((magnitude >> 13) & 1)) >> 13;
    const uint32_t finite = normal < kExponentMask ? normal : kExponentMask;
    const uint32_t number = (bits >> 16 & 0x8000) | (magnitude < kRebias + (1 << 23) ? subnormal : finite);
    return magnitude > kFloatInfinity ? kHalfNan : number;
  }

 private:
  static constexpr uint32_t kRebias = (127 - 15) << 23;
};

struct Bf16 {
  static constexpr uint32_t kOne = 0x3f80;
  static constexpr uint32_t kExponentMask = 0x7f80;

  static float widen(uint32_t bits) { return std::bit_cast<float>(bits << 16); }
  static uint32_t narrow(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    return (bits & 0x7fffffff) > kFloatInfinity ? kHalfNan : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
  }
};

}  // namespace memwarp
