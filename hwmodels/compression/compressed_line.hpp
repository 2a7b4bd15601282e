#pragma once

#include <cstdint>
#include <span>

#include "hwmodels/geometry.hpp"

namespace memwarp {

/// Sizes are in sectors.
struct UnitState {
  uint8_t in_dram = 0;
  uint8_t written = 0;       ///< What a write of all of the unit makes of it in this launch.
  uint8_t modified = 0;      ///< In L2, if it has been written since it was last stored in DRAM.
  bool stored_back = false;  ///< Whether that has happened in this launch.

  uint8_t latest() const { return modified != 0 ? modified : in_dram; }
};

/// What one line of compressible memory costs to move. It points into a CompressedMemory.
class CompressedLine {
 public:
  struct Transfer {
    int read_sectors = 0;
    int written_sectors = 0;
    bool changes_metadata = false;
  };

  CompressedLine(std::span<UnitState> units, int unit_sectors) : units_(units), unit_sectors_(unit_sectors) {}

  /// Whether any of the sectors lies in a unit that is compressed in DRAM.
  bool is_compressed(SectorMask sectors) const;
  /// To fetch any of a compressed unit from DRAM is to fetch all of it.
  int fetched_sectors(SectorMask sectors) const;
  /// What these sectors take in an L2 that keeps units compressed, and on their way through it.
  int cached_sectors(SectorMask sectors) const;
  /// What a write leaves of its sectors. It covers every byte of the `complete` ones.
  int written_sectors(SectorMask sectors, SectorMask complete) const;

  void write(SectorMask sectors, SectorMask complete);
  /// Stores the dirty sectors in DRAM. L2 has all of the bytes of the `present` ones. Plain
  /// memory would read the `merged` ones first.
  Transfer store_back(SectorMask dirty, SectorMask present, SectorMask merged);

 private:
  /// Calls `visit(unit, its mask)` for each unit that has some of the sectors.
  template <class Visit>
  void for_each_unit(SectorMask sectors, Visit visit) const {
    for (size_t index = 0; index < units_.size(); ++index) {
      const auto mask = static_cast<SectorMask>(low_bits(unit_sectors_) << (index * unit_sectors_));
      if ((sectors & mask) != 0) visit(units_[index], mask);
    }
  }

  /// A unit that `size_of(unit, its mask)` finds compressed counts at that size, however little is asked of
  /// it.
  template <class SizeOf>
  int add_up(SectorMask sectors, SizeOf size_of) const {
    int count = 0;
    for_each_unit(sectors, [&](const UnitState& unit, SectorMask mask) {
      const int size = size_of(unit, mask);
      count += size < unit_sectors_ ? size : count_sectors(sectors & mask);
    });
    return count;
  }
  /// The compressor sees one write at a time, so anything less than a whole unit leaves that uncompressed.
  int size_after_write(const UnitState& unit, SectorMask mask, SectorMask complete) const {
    return (complete & mask) == mask ? unit.written : unit_sectors_;
  }

  std::span<UnitState> units_;
  int unit_sectors_;
};

}  // namespace memwarp
