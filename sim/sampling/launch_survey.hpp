#pragma once

#include <functional>

#include "sim/sampling/evidence.hpp"
#include "sim/session/launch_counts.hpp"
#include "traces/stream/block_trace.hpp"

namespace memwarp {

/// What a Survey finds of a whole launch that starts with empty caches.
struct LaunchSurvey {
  LaunchCounts counts;  ///< Without any time.
  WindowEvidence evidence;
  /// The largest share by which the work of an eighth of the blocks differs from the mean.
  double drift = 0;
};

LaunchSurvey survey_launch(const GpuConfig& config, const LaunchInfo& launch, BlockSource& blocks,
                           const std::function<void(double)>& progress);

}  // namespace memwarp
