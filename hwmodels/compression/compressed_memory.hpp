#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "hwmodels/compression/compressed_line.hpp"
#include "hwmodels/compression/unit_coder.hpp"

namespace memwarp {

/// How each unit of the compressible allocations is stored. It lasts from launch to launch, as DRAM's
/// contents do.
///
/// A launch gives each allocation's bytes at its start and at its end. A unit has the size of the first until
/// the launch writes all of it at once, and that of the second from then on.
class CompressedMemory {
 public:
  using Bytes = std::shared_ptr<const std::vector<std::byte>>;

  CompressedMemory(const CompressionConfig& config, const LineGeometry& geometry);

  /// Whatever differs between `before` and the allocation's last `after` was copied from the host, unless the
  /// launch `repeats` an earlier one.
  void begin_launch(uint64_t address, const Bytes& before, const Bytes& after, bool repeats);
  /// Takes in the writes that have not reached DRAM, or that were not timed.
  void end_launch();

  /// Empty if the line is in no compressible allocation.
  std::optional<CompressedLine> find(uint64_t line);
  /// The share of an allocation's sectors that its units take.
  double stored_share(uint64_t address) const;

 private:
  struct Allocation {
    uint64_t address = 0;
    Bytes before;
    Bytes after;
    std::vector<UnitState> units;  ///< Of whole lines.
  };

  std::span<const std::byte> unit_of(const Allocation& allocation, const Bytes& bytes, size_t index) const;
  bool differs(const Allocation& allocation, const Bytes& a, const Bytes& b, size_t index) const;
  uint8_t size_of(const Allocation& allocation, const Bytes& bytes, size_t index);

  UnitCoder coder_;
  LineGeometry geometry_;
  int unit_sectors_;
  size_t units_per_line_;
  bool kernel_writes_;
  std::map<uint64_t, Allocation> allocations_;  ///< By first line.
};

}  // namespace memwarp
