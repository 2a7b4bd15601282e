#pragma once

#include <algorithm>

#include "hwmodels/l1/coalescer.hpp"

namespace memwarp {

/// The banks of L1's tag stage, each of which looks up one line a cycle. A line's bank is the XOR of the
/// digits of its number, in the base of the count of banks.
class TagBanks {
 public:
  /// A power of two of them, up to 32.
  explicit TagBanks(uint32_t banks) : digit_bits_(std::countr_zero(banks)) {
    for (int bit = 0; digit_bits_ != 0 && bit < 64; bit += digit_bits_) lowest_bits_ |= uint64_t{1} << bit;
    for (uint32_t line = 0; line < near_.size(); ++line) near_[line] = static_cast<uint8_t>(bank_of(line));
  }

  /// `first_line` is added to the lines' numbers.
  int wavefronts(std::span<const LineAccess> lines, uint64_t first_line) const {
    if (lines.size() <= 1) return static_cast<int>(lines.size());
    std::array<uint8_t, kWarpSize> depth{};
    int deepest = 0;
    const uint64_t first = first_line + lines.front().line;
    for (const LineAccess& line : lines) {
      // What all the lines have in common only renames the banks.
      const uint64_t difference = (first_line + line.line) ^ first;
      deepest = std::max<int>(deepest,
                              ++depth[difference < near_.size() ? near_[difference] : bank_of(difference)]);
    }
    return deepest;
  }

 private:
  uint32_t bank_of(uint64_t line) const {
    uint32_t bank = 0;
    for (int bit = 0; bit < digit_bits_; ++bit)
      bank |= (std::popcount(line >> bit & lowest_bits_) & 1U) << bit;
    return bank;
  }

  int digit_bits_;
  uint64_t lowest_bits_ = 0;  ///< That of each digit.
  std::array<uint8_t, 512> near_{};
};

}  // namespace memwarp
