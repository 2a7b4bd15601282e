#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace memwarp {

__extension__ using Uint128 = unsigned __int128;
__extension__ using Int128 = __int128;

constexpr int kWarpSize = 32;
/// Bit i stands for lane i.
using LaneMask = uint32_t;
constexpr LaneMask kAllLanes = ~LaneMask{0};

template <std::integral T>
constexpr T ceil_div(T value, std::type_identity_t<T> divisor) {
  return (value + divisor - 1) / divisor;
}

template <std::integral T>
constexpr T round_up(T value, std::type_identity_t<T> multiple) {
  return ceil_div(value, multiple) * multiple;
}

/// The lowest `count` bits, for a count of 0 to 64.
constexpr uint64_t low_bits(unsigned count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

/// Calls `visit` with the position of each set bit, lowest first.
template <std::unsigned_integral T, class Visit>
constexpr void for_each_bit(T bits, Visit&& visit) {
  for (; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
}

/// Spreads every input bit over the upper half of the output.
constexpr uint64_t mix_high_bits(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
  return (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
}

/// A bijection that spreads every input bit over the output (the SplitMix64 finaliser).
constexpr uint64_t mix_bits(uint64_t x) {
  x = mix_high_bits(x);
  return x ^ (x >> 31);
}

/// Element `index` of the random sequence `seed`. Any element can be had without the ones before it.
constexpr uint64_t random_bits(uint64_t seed, uint64_t index) {
  return mix_bits(mix_bits(seed) + (index + 1) * 0x9e3779b97f4a7c15ULL);
}

/// Maps 24 of the bits to [-1, 1).
constexpr float signed_unit(uint64_t bits) {
  return static_cast<float>(static_cast<int32_t>(bits & 0xffffff) - 0x800000) * 0x1p-23F;
}

/// The high bits of this spread neighbouring values evenly.
constexpr uint64_t scatter(uint64_t value) { return value * 0x9e3779b97f4a7c15ULL; }

}  // namespace memwarp
