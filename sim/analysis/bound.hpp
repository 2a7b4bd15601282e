#pragma once

#include "sim/analysis/totals.hpp"

namespace memwarp {

/// What limits a launch's time.
struct Bound {
  std::string
      kind;  ///< "dram", "l2", "crossbar", "l1", "compute", "dispatch", "launch", "latency" or "host_link".
  std::string text;
};

Bound find_bound(const LaunchCounts& counts, const Totals& totals);

}  // namespace memwarp
