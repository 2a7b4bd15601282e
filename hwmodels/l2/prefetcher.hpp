#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hwmodels/geometry.hpp"
#include "hwmodels/policy.hpp"

namespace memwarp {

/// Guesses which lines will be read, so that L2 can fetch them early. There is one for each SM, which sees
/// what that SM asks of L2. It is made anew for each launch.
class Prefetcher {
 public:
  struct Line {
    uint64_t line;       ///< Its address divided by the line size.
    SectorMask sectors;  ///< Bits beyond the line's last sector are ignored.
  };
  /// The lines that one warp's load of global memory did not find in L1.
  struct Misses {
    std::span<const Line> lines;  ///< At least one.
    uint32_t instruction;
    uint32_t warp;  ///< Its place in the SM, which a later warp takes over.
  };

  virtual ~Prefetcher() = default;
  /// Adds its guesses to `wanted`, which is empty. Those outside the buffer that is being read are dropped,
  /// as are those for which DRAM has no room.
  virtual void on_misses(const Misses& misses, std::vector<Line>& wanted) = 0;
};

/// It is made from the config's `l2.prefetch_degree`, and may be null. Each is a file prefetchers/NAME.cpp
/// that defines `PrefetcherPolicy NAME_prefetcher()`.
using PrefetcherPolicy = Policy<Prefetcher, int>;
template <>
std::deque<PrefetcherPolicy>& policies();

}  // namespace memwarp
