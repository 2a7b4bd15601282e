#pragma once

#include <map>

#include "sim/session/launch_counts.hpp"

namespace memwarp {

/// The counts of some of a launch's instructions, added up.
struct Totals {
  Figures<Execution> executed;
  Figures<WarpState> warp_time;
  struct ClassCounts {
    double warp_instructions = 0;
    double operations = 0;
    double tensor_macs = 0;  ///< See Instruction::parameter.
  };
  std::map<OpClass, ClassCounts> classes;
  double operand_bytes = 0;  ///< What `wgmma` reads from shared memory.
  /// A write-back of what an earlier launch wrote counts as a store.
  std::map<std::pair<OpClass, Space>, Figures<Counter>> accesses;

  /// What crossed between the SMs and L2. The slices count less where they keep it compressed.
  double l2_read_sectors() const { return sum(Counter::kL2ReadSectors) + sum(Counter::kUnpackedReadSectors); }
  double l2_write_sectors() const {
    return sum(Counter::kL2WriteSectors) + sum(Counter::kPackedWriteSectors);
  }
  double dram_bytes() const { return sum(Counter::kDramReadBytes) + sum(Counter::kDramWriteBytes); }
  /// Over the given kind of access, or over all.
  double sum(Counter counter, std::optional<OpClass> op = {}, std::optional<Space> space = {}) const;
};

struct LaunchTotals {
  Totals all;
  std::map<SourceLine, Totals> by_line;
  /// By space and buffer.
  std::map<std::pair<Space, uint32_t>, Totals> by_buffer;
};

LaunchTotals add_up(const LaunchInfo& launch, const LaunchCounts& counts);

}  // namespace memwarp
