#pragma once

#include <map>

#include "sim/engine/gpu.hpp"

namespace memwarp {

/// The counts of some of a launch's instructions, added up.
struct Totals {
  Figures<Execution> executed;
  Figures<WarpState> warp_time;
  /// A write-back of what an earlier launch wrote counts as a store.
  std::map<std::pair<OpClass, Space>, Figures<Counter>> accesses;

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
