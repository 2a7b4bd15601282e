#include "sim/advice/advice.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "sim/advice/suspect.hpp"
#include "sim/sampling/scale_model.hpp"

namespace memwarp {
namespace {

constexpr std::array kFinders{find_uncoalesced, find_misalignment,  find_bank_conflicts, find_partial_writes,
                              find_spills,      find_low_occupancy, find_tail_wave,      find_l2_thrashing,
                              find_imbalance,   find_mio_throttle};
/// Of the launch's duration. A smaller gain is within the model's error.
constexpr double kLeastGain = 0.05;

/// A scale model's gain counts if its time is this near to the launch's, as a share of that or of the gain.
constexpr double kMostErrorOfLaunch = 0.03;
constexpr double kMostErrorOfGain = 0.1;

/// The most that removing a fault can gain: the time in which the busiest unit whose work stays is idle.
double most_gain_ns(const Evidence& evidence, const Suspect& suspect) {
  using enum Busy;
  double busiest =
      suspect.spares_dram ? 0 : evidence.busy_share(kDram) / (1 - evidence.config.dram.refresh_share);
  for (const Busy unit : {kFp16, kFp64, kXu, kTensor, kFma, kAlu})
    busiest = std::max(busiest, evidence.busy_share(unit));
  if (!suspect.spares_requests) {
    for (const Busy unit : {kIssue, kL1}) busiest = std::max(busiest, evidence.busy_share(unit));
  }
  return evidence.running_ns() * (1 - busiest);
}

/// Finds what remedies gain: on a ScaleModel where that takes as long as the GPU, and otherwise on the GPU.
class GainTimer {
 public:
  GainTimer(const GpuConfig& config, const RecordedLaunch& launch, const LaunchCounts& counts,
            const AdviceTimers& timers)
      : config_(&config), launch_(&launch), counts_(&counts), timers_(&timers) {}

  double gain_ns(const Remedy& remedy, bool needs_all_blocks) {
    if (!before_ns_) before_ns_ = timers_->duration_ns();
    const double before_ns = *before_ns_ - counts_->overhead_ns;
    const std::optional<ScaleModel> model =
        timers_->exact || needs_all_blocks ? std::nullopt : ScaleModel::of(*config_, launch_->info);
    if (!model) return before_ns - running_ns(remedy, *launch_);

    const RecordedLaunch part{model->part_of(launch_->info), launch_->open};
    Remedy small = remedy;
    small.config = ScaleModel(remedy.config).config();
    small.launch = model->part_of(remedy.launch);
    // The model has less of a hot spot than the GPU, so it can only say what is left without.
    if (remedy.what_if.balanced) return before_ns - running_ns(small, part);
    if (!model_ns_) model_ns_ = timers_->time(model->config(), part, {});
    if (const double error = std::abs(*model_ns_ / *before_ns_ - 1); error <= kMostErrorOfGain) {
      const double gain = 1 - running_ns(small, part) / (*model_ns_ - counts_->overhead_ns);
      if (error <= std::max(kMostErrorOfLaunch, kMostErrorOfGain * gain) || gain + error < kLeastGain)
        return gain * before_ns;
    }
    return before_ns - running_ns(remedy, *launch_);
  }

 private:
  /// For as much work as the `original` has.
  double running_ns(const Remedy& remedy, const RecordedLaunch& original) const {
    return (timers_->time(remedy.config, remedy.apply_to(original), remedy.what_if) - counts_->overhead_ns) *
           static_cast<double>(original.info.grid.count()) / static_cast<double>(remedy.launch.grid.count());
  }

  const GpuConfig* config_;
  const RecordedLaunch* launch_;
  const LaunchCounts* counts_;
  const AdviceTimers* timers_;
  std::optional<double> before_ns_;
  std::optional<double> model_ns_;
};

}  // namespace

std::vector<Advice> advise(const GpuConfig& config, const RecordedLaunch& launch, const LaunchCounts& counts,
                           const AdviceTimers& timers) {
  const Evidence evidence(config, launch.info, counts);
  if (evidence.totals.by_line.empty()) return {};
  GainTimer timer(config, launch, counts, timers);
  std::vector<Advice> all;
  for (const auto find : kFinders) {
    for (Suspect& suspect : find(evidence)) {
      if (!suspect.is_glaring && most_gain_ns(evidence, suspect) < kLeastGain * counts.duration_ns) continue;
      Remedy remedy{config, launch.info};
      suspect.remove(remedy);
      const double gain_ns = std::max(timer.gain_ns(remedy, suspect.needs_all_blocks), 0.0);
      suspect.advice.gain_us = gain_ns / 1000;
      if (suspect.is_glaring || gain_ns >= kLeastGain * counts.duration_ns)
        all.push_back(std::move(suspect.advice));
    }
  }
  return all;
}

}  // namespace memwarp
