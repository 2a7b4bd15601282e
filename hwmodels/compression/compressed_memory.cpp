#include "hwmodels/compression/compressed_memory.hpp"

#include <algorithm>
#include <cstring>

namespace memwarp {

CompressedMemory::CompressedMemory(const CompressionConfig& config, const LineGeometry& geometry)
    : coder_(config, geometry.sector_bytes),
      geometry_(geometry),
      unit_sectors_(config.unit_bytes / geometry.sector_bytes),
      units_per_line_(geometry.line_bytes / config.unit_bytes),
      kernel_writes_(config.kernel_writes) {}

std::span<const std::byte> CompressedMemory::unit_of(const Allocation& allocation, const Bytes& bytes,
                                                     size_t index) const {
  const size_t lead = allocation.address % geometry_.line_bytes;
  const auto edge = [&](size_t unit) {
    return std::clamp(unit * coder_.unit_bytes(), lead, lead + bytes->size()) - lead;
  };
  return std::span(*bytes).subspan(edge(index), edge(index + 1) - edge(index));
}

bool CompressedMemory::differs(const Allocation& allocation, const Bytes& a, const Bytes& b,
                               size_t index) const {
  if (a == b) return false;
  const std::span<const std::byte> unit = unit_of(allocation, a, index);
  return std::memcmp(unit.data(), unit_of(allocation, b, index).data(), unit.size()) != 0;
}

uint8_t CompressedMemory::size_of(const Allocation& allocation, const Bytes& bytes, size_t index) {
  const std::span<const std::byte> unit = unit_of(allocation, bytes, index);
  return static_cast<uint8_t>(
      coder_.sectors(unit, (allocation.address + (unit.data() - bytes->data())) % coder_.unit_bytes()));
}

void CompressedMemory::begin_launch(uint64_t address, const Bytes& before, const Bytes& after, bool repeats) {
  Allocation& allocation = allocations_[address >> geometry_.line_shift()];
  const Bytes last =
      allocation.address == address && allocation.after && allocation.after->size() == before->size()
          ? allocation.after
          : nullptr;
  allocation.address = address;
  allocation.before = before;
  allocation.after = after;
  allocation.units.resize(
      ceil_div<size_t>(address % geometry_.line_bytes + before->size(), geometry_.line_bytes) *
      units_per_line_);
  for (size_t index = 0; index < allocation.units.size(); ++index) {
    UnitState& unit = allocation.units[index];
    const bool is_copied = !last || (!repeats && differs(allocation, last, before, index));
    if (is_copied) unit = {.in_dram = size_of(allocation, before, index)};
    unit.stored_back = false;
    if (!kernel_writes_) {
      unit.written = static_cast<uint8_t>(unit_sectors_);
    } else if (differs(allocation, is_copied ? before : last, after, index)) {
      unit.written = size_of(allocation, after, index);
    } else if (is_copied) {
      unit.written = unit.in_dram;
    }
  }
}

void CompressedMemory::end_launch() {
  for (auto& [line, allocation] : allocations_) {
    for (size_t index = 0; index < allocation.units.size(); ++index) {
      UnitState& unit = allocation.units[index];
      const bool is_untimed_write = unit.modified == 0 && !unit.stored_back && unit.in_dram != unit.written &&
                                    differs(allocation, allocation.before, allocation.after, index);
      unit.in_dram = is_untimed_write ? unit.written : unit.latest();
      unit.modified = 0;
    }
    allocation.before = allocation.after;
  }
}

std::optional<CompressedLine> CompressedMemory::find(uint64_t line) {
  auto entry = allocations_.upper_bound(line);
  if (entry == allocations_.begin()) return std::nullopt;
  --entry;
  const std::span<UnitState> units = entry->second.units;
  if (line - entry->first >= units.size() / units_per_line_) return std::nullopt;
  return CompressedLine(units.subspan((line - entry->first) * units_per_line_, units_per_line_),
                        unit_sectors_);
}

double CompressedMemory::stored_share(uint64_t address) const {
  const std::vector<UnitState>& units = allocations_.at(address >> geometry_.line_shift()).units;
  double sectors = 0;
  for (const UnitState& unit : units) sectors += unit.in_dram;
  return sectors / static_cast<double>(std::max<size_t>(units.size(), 1) * unit_sectors_);
}

}  // namespace memwarp
