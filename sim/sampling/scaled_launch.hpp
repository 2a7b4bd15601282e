#pragma once

#include "sim/sampling/launch_survey.hpp"

namespace memwarp {

/// A launch that has been timed on a ScaleModel alone.
///
/// The model's time holds for the GPU where a unit that it has the right share of is nearly always busy, for
/// only the rest of the time depends on which blocks and requests meet. Surveys of the launch on both show
/// whether the model had its share of the work.
class ScaledLaunch {
 public:
  struct Side {
    const GpuConfig* config;
    uint64_t blocks;
  };

  ScaledLaunch(Side whole, Side model, LaunchCounts timed);

  /// Whether conclude() could succeed, going by the model's timing.
  bool is_promising() const;
  /// The counts of the whole launch, without its overhead. Empty if they would be in too much doubt.
  std::optional<LaunchCounts> conclude(const LaunchSurvey& whole, const LaunchSurvey& part) const;

 private:
  double running_time() const { return (timed_.duration_ns - timed_.overhead_ns) * kTimePerNs; }
  double busiest_sm_unit() const;
  double idle_doubt() const;
  double work_doubt(const LaunchSurvey& whole, const LaunchSurvey& part) const;
  bool is_within_limit(double time_doubt) const;
  bool is_traffic_sure(const Tally& tally, const LaunchSurvey& whole, const LaunchSurvey& part) const;
  Tally corrected_tally(const LaunchCounts& whole, const LaunchCounts& part) const;
  Activity spread_activity(const Activity::Traffic& total) const;

  Side whole_;
  Side model_;
  LaunchCounts timed_;
  double scale_;  ///< The launch's blocks for each of the model's.
};

}  // namespace memwarp
