#include "sim/sampling/scaled_launch.hpp"

#include <algorithm>
#include <cmath>

#include "sim/sampling/doubt.hpp"

namespace memwarp {
namespace {

/// How far the time in which the busiest unit is idle may be off.
constexpr double kOfIdleTime = 0.2;
constexpr double kMostModelDoubt = 0.025;
/// What is written back is what was written less what is left, so the doubt of that counts in full.
constexpr double kOfDirtyBytes = 0.02;

/// The counts of a site, or zeros if the launch has no such.
Figures<Counter> counts_at(const LaunchCounts& counts, const Site& site) {
  const auto found = std::ranges::lower_bound(counts.sites, site);
  return found != counts.sites.end() && *found == site ? counts.tally.sites[found - counts.sites.begin()]
                                                       : Figures<Counter>{};
}

}  // namespace

ScaledLaunch::ScaledLaunch(Side whole, Side model, LaunchCounts timed)
    : whole_(whole),
      model_(model),
      timed_(std::move(timed)),
      scale_(static_cast<double>(whole.blocks) / static_cast<double>(model.blocks)) {}

double ScaledLaunch::busiest_sm_unit() const {
  return std::ranges::max(std::span(timed_.tally.busy.values).first(static_cast<size_t>(Busy::kL1) + 1));
}

double ScaledLaunch::idle_doubt() const {
  return kOfIdleTime * (running_time() - std::max(busiest_sm_unit(), timed_.tally.busy[Busy::kDram]));
}

bool ScaledLaunch::is_within_limit(double time_doubt) const {
  return time_doubt <= kMostModelDoubt * timed_.duration_ns * kTimePerNs;
}

bool ScaledLaunch::is_promising() const {
  const double written = timed_.tally.sum(Counter::kDramWriteBytes);
  return is_within_limit(idle_doubt()) &&
         (written == 0 ||
          kOfDirtyBytes * static_cast<double>(timed_.dirty_bytes_left) <= kMostModelDoubt * written);
}

/// The time that hangs on what the model's blocks did not have in common with all.
double ScaledLaunch::work_doubt(const LaunchSurvey& whole, const LaunchSurvey& part) const {
  using enum Trait;
  const double time = running_time();
  const Figures<Trait> all = whole.evidence.traits_at(time);
  const Figures<Trait> own = part.evidence.traits_at(time);
  const auto mismatch = [](double of_all, double of_part) {
    return std::abs(of_part - of_all) / std::max({of_all, of_part, 1.0});
  };
  const auto of = [&](Trait trait) { return mismatch(all[trait], scale_ * own[trait]); };
  const auto of_both = [&](Trait reads, Trait writes) {
    return mismatch(all[reads] + all[writes], scale_ * (own[reads] + own[writes]));
  };
  // What does not set the pace counts for a little of its time.
  constexpr double kHidden = 0.1;
  const double dram_share = timed_.tally.busy[Busy::kDram] / time;
  const double dram_weight = dram_share * (dram_share * time < busiest_sm_unit() ? kHidden : 1);
  const double share =
      std::max({of(kInstructions), of(kWavefronts), of(kSectors), of(kBlockWork), whole.drift,
                kHidden * of_both(kL2ReadSectors, kL2WriteSectors), kHidden / 2 * of(kWarpWaits),
                dram_weight * of_both(kDramReadSectors, kDramWriteSectors),
                dram_weight * kHidden / 2 * of(kRowOpenings)});
  // A hot spot does not shrink with the GPU. Crowding leaves out a quarter of the time, which is harmless.
  const auto beyond = [](double of_all, double of_part) { return std::max(of_all - 1.2 * of_part, 0.0); };
  const auto crowding = [&](Trait trait) { return beyond(all[trait], std::max(own[trait], 0.6 * time)); };
  return share * time + crowding(kSliceCrowding) + crowding(kDramCrowding) +
         beyond(whole.evidence.longest_work, part.evidence.longest_work) +
         kHidden * beyond(whole.evidence.longest_waits, part.evidence.longest_waits);
}

bool ScaledLaunch::is_traffic_sure(const Tally& tally, const LaunchSurvey& whole,
                                   const LaunchSurvey& part) const {
  constexpr double kOfCorrection = 0.3;
  const auto is_sure = [&](Counter counter, double other_doubt) {
    const double correction = scale_ * (timed_.tally.sum(counter) - part.counts.tally.sum(counter));
    return std::hypot(kOfCorrection * correction, other_doubt) <= kMostModelDoubt * tally.sum(counter);
  };
  const auto writes_back = [](const LaunchCounts& counts) {
    return counts.tally.sum(Counter::kDramWriteBytes) > 0;
  };
  // A few lines of a set that is nearly full may be written back in one order of requests and not in another.
  constexpr double kSafeShareOfL2 = 0.05;
  const auto left = static_cast<double>(whole.counts.dirty_bytes_left);
  const bool may_write_back = writes_back(whole.counts) || writes_back(part.counts) || writes_back(timed_) ||
                              (left > kSafeShareOfL2 * static_cast<double>(whole_.config->l2.size) &&
                               tally.sum(Counter::kDramReadBytes) > left);
  return is_sure(Counter::kDramReadBytes, 0) &&
         (!may_write_back || is_sure(Counter::kDramWriteBytes, kOfDirtyBytes * left));
}

/// The survey's order of requests is not the engine's. What that changes on the model is taken to hold for
/// the rest.
Tally ScaledLaunch::corrected_tally(const LaunchCounts& whole, const LaunchCounts& part) const {
  using enum Counter;
  const GpuConfig& config = *whole_.config;
  Tally tally{.runs = whole.tally.runs, .busy = timed_.tally.busy};
  for (uint32_t index = 0; index < whole.sites.size(); ++index) {
    const Figures<Counter> timed = counts_at(timed_, whole.sites[index]);
    const Figures<Counter> surveyed = counts_at(part, whole.sites[index]);
    Figures<Counter>& site = tally.site(index) = whole.tally.sites[index];
    const auto correct = [&](Counter counter, double unit) {
      const double change = std::round(scale_ * (timed[counter] - surveyed[counter]) / unit) * unit;
      site[counter] = std::max(site[counter] + change, 0.0);
    };
    for (const Counter counter : {kL1HitSectors, kL2ReadSectors, kL2WriteSectors, kL2HitSectors, kL2Requests,
                                  kBridgeSectors, kBridgeHitSectors, kDramReads})
      correct(counter, 1);
    for (const Counter counter : {kDramReadBytes, kDramWriteBytes, kPartialFillBytes})
      correct(counter, config.sector_bytes);
    site[kL1HitSectors] = std::min(site[kL1HitSectors], site[kTimedSectors]);
    site[kL2HitSectors] = std::min(site[kL2HitSectors], site[kL2ReadSectors] + site[kL2WriteSectors]);
    site[kBridgeHitSectors] = std::min(site[kBridgeHitSectors], site[kBridgeSectors]);
    const auto dram_bytes = [](const Figures<Counter>& of) {
      return of[kDramReadBytes] + of[kDramWriteBytes];
    };
    site[kRowActivations] =
        std::round(timed[kRowActivations] * dram_bytes(site) / std::max(dram_bytes(timed), 1.0));
  }
  tally.add({.warp_time = timed_.tally.warp_time}, scale_);
  tally.busy[Busy::kDram] =
      (tally.sum(kDramReadBytes) + tally.sum(kDramWriteBytes)) / config.dram.peak_gb_per_s() * kTimePerNs;
  // Rounding up may have given the model's SMs more blocks than the GPU's have.
  const double work_share = scale_ * model_.config->sm.count / config.sm.count;
  for (size_t unit = 0; unit < static_cast<size_t>(Busy::kDram); ++unit)
    tally.busy.values[unit] *= work_share;
  for (double& busy : tally.busy.values) busy = std::min(busy, running_time());
  return tally;
}

/// Each slice and channel moves the bytes that the survey found, at the pace of one of the model's.
Activity ScaledLaunch::spread_activity(const Activity::Traffic& total) const {
  const Activity& timed = timed_.activity;
  Activity activity{total, {}, timed.blocks};
  activity.total.time_ns = timed.total.time_ns;
  const auto spread = [](std::vector<double> totals, const std::vector<double>& so_far,
                         const std::vector<double>& at_end) {
    for (size_t unit = 0; unit < totals.size(); ++unit)
      totals[unit] *=
          std::max(so_far[unit % so_far.size()], 1.0) / std::max(at_end[unit % at_end.size()], 1.0);
    return totals;
  };
  for (const Activity::Traffic& sample : timed.samples)
    activity.samples.push_back(
        {sample.time_ns, spread(total.slices, sample.slices, timed.total.slices),
         spread(total.channels, sample.channels, timed.total.channels),
         spread({total.dram_written}, {sample.dram_written}, {timed.total.dram_written}).front()});
  const auto sms = static_cast<uint32_t>(model_.config->sm.count);
  for (Activity::Block& block : activity.blocks)
    block.block_slot = block.block_slot / sms * whole_.config->sm.count + block.block_slot % sms;
  return activity;
}

std::optional<LaunchCounts> ScaledLaunch::conclude(const LaunchSurvey& whole,
                                                   const LaunchSurvey& part) const {
  const double doubt = std::hypot(idle_doubt(), work_doubt(whole, part));
  LaunchCounts counts = whole.counts;
  counts.tally = corrected_tally(whole.counts, part.counts);
  if (!is_within_limit(doubt) || !is_traffic_sure(counts.tally, whole, part)) return std::nullopt;
  counts.duration_ns = running_time() / kTimePerNs;
  counts.duration_error_ns = std::min(std::hypot(doubt / kTimePerNs, kChaos * timed_.duration_ns),
                                      kMostTimeDoubt * timed_.duration_ns);
  counts.skipped_blocks = whole_.blocks - model_.blocks;
  counts.activity = spread_activity(whole.counts.activity.total);
  return counts;
}

}  // namespace memwarp
