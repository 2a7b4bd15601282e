#pragma once

#include <algorithm>

#include "hwmodels/l1/coalescer.hpp"

namespace memwarp {

/// A line's tag bank is the XOR of the digits of its number, in base `banks`: a power of two.
constexpr uint32_t tag_bank(uint64_t line, uint32_t banks) {
  if (banks == 1) return 0;
  const int digit_bits = std::countr_zero(banks);
  for (int shift = digit_bits << (std::bit_width(63U / digit_bits) - 1); shift >= digit_bits; shift /= 2)
    line ^= line >> shift;
  return static_cast<uint32_t>(line) & (banks - 1);
}

/// Each bank looks up one line a cycle. `first_line` is added to the lines' numbers.
inline int tag_wavefronts(std::span<const LineAccess> lines, uint64_t first_line, uint32_t banks) {
  if (lines.size() <= 1) return static_cast<int>(lines.size());
  std::array<uint8_t, kWarpSize> depth{};
  int deepest = 0;
  for (const LineAccess& line : lines)
    deepest = std::max<int>(deepest, ++depth[tag_bank(first_line + line.line, banks)]);
  return deepest;
}

}  // namespace memwarp
