#include "hwmodels/compression/compressed_line.hpp"

#include <utility>

namespace memwarp {

bool CompressedLine::is_compressed(SectorMask sectors) const {
  bool any = false;
  for_each_unit(sectors,
                [&](const UnitState& unit, SectorMask) { any = any || unit.in_dram < unit_sectors_; });
  return any;
}

int CompressedLine::fetched_sectors(SectorMask sectors) const {
  return add_up(sectors, [](const UnitState& unit, SectorMask) { return unit.in_dram; });
}

int CompressedLine::cached_sectors(SectorMask sectors) const {
  return add_up(sectors, [](const UnitState& unit, SectorMask) { return unit.latest(); });
}

int CompressedLine::written_sectors(SectorMask sectors, SectorMask complete) const {
  return add_up(sectors, [&](const UnitState& unit, SectorMask mask) {
    return size_after_write(unit, mask, complete);
  });
}

void CompressedLine::write(SectorMask sectors, SectorMask complete) {
  for_each_unit(sectors, [&](UnitState& unit, SectorMask mask) {
    unit.modified = static_cast<uint8_t>(size_after_write(unit, mask, complete));
  });
}

CompressedLine::Transfer CompressedLine::store_back(SectorMask dirty, SectorMask present, SectorMask merged) {
  Transfer transfer;
  for_each_unit(dirty, [&](UnitState& unit, SectorMask mask) {
    const int before = std::exchange(unit.in_dram, unit.latest());
    unit.modified = 0;
    unit.stored_back = true;
    if (before == unit_sectors_ && unit.in_dram == unit_sectors_) {
      // It stays uncompressed, and is written as plain memory is.
      transfer.read_sectors += count_sectors(merged & mask);
      transfer.written_sectors += count_sectors(dirty & mask);
      return;
    }
    transfer.read_sectors += (present & mask) == mask ? 0 : before;
    transfer.written_sectors += unit.in_dram;
    transfer.changes_metadata = transfer.changes_metadata || unit.in_dram != before;
  });
  return transfer;
}

}  // namespace memwarp
