#pragma once

#include <map>

#include "hwmodels/config/gpu_config.hpp"
#include "hwmodels/counting/sites.hpp"
#include "hwmodels/counting/tally.hpp"
#include "hwmodels/l1/warp_access.hpp"
#include "hwmodels/sm/occupancy.hpp"
#include "sim/engine/activity.hpp"

namespace memwarp {

/// What timing found for one launch.
struct LaunchCounts {
  double duration_ns = 0;
  double overhead_ns = 0;  ///< The part of the duration in which no block gets on.
  Occupancy occupancy;
  std::vector<Site> sites;  ///< In order.
  Tally tally;
  uint64_t skipped_blocks = 0;
  double duration_error_ns = 0;                  ///< From sampling.
  uint64_t dirty_bytes_left = 0;                 ///< Written, and still in a cache at the end.
  std::vector<std::vector<WarpAccess>> samples;  ///< Some accesses of each site.
  Activity activity;
  /// For each buffer that was granted compression, the share of its sectors that it took at the end.
  std::map<uint32_t, double> stored_shares;
};

}  // namespace memwarp
