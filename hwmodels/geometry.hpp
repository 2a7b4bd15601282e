#pragma once

#include <bit>
#include <bitset>
#include <cstdint>

#include "common/bits.hpp"

namespace memwarp {

constexpr int kMaxLineBytes = 512;

/// Bit i stands for sector i of a line.
using SectorMask = uint32_t;
/// Bit i stands for byte i of a line.
using ByteMask = std::bitset<kMaxLineBytes>;

/// The sizes that L1 and L2 share. Both are powers of two.
struct LineGeometry {
  int line_bytes = 0;
  int sector_bytes = 0;

  int line_shift() const { return std::countr_zero(static_cast<unsigned>(line_bytes)); }
  int sector_shift() const { return std::countr_zero(static_cast<unsigned>(sector_bytes)); }
  int sectors_per_line() const { return line_bytes >> sector_shift(); }
  SectorMask all_sectors() const { return static_cast<SectorMask>(low_bits(sectors_per_line())); }
  int bytes_of(SectorMask sectors) const { return std::popcount(sectors) * sector_bytes; }

  /// The sectors among `candidates` of which every byte is in `bytes`.
  SectorMask complete_sectors(const ByteMask& bytes, SectorMask candidates) const {
    const ByteMask one_sector = ~ByteMask{} >> (kMaxLineBytes - sector_bytes);
    SectorMask complete = 0;
    for_each_bit(candidates, [&](int sector) {
      if (((bytes >> (sector << sector_shift())) & one_sector) == one_sector) complete |= 1U << sector;
    });
    return complete;
  }
};

constexpr int count_sectors(SectorMask sectors) { return std::popcount(sectors); }

/// The banks of the data array that shared memory and L1 have in common.
struct BankLayout {
  int count = 0;
  int bytes = 4;  ///< Of a word, which is what a bank gives in a cycle. A power of two.

  int row_bytes() const { return count * bytes; }
};

}  // namespace memwarp
