#include "sim/advice/advice.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "sim/advice/suspect.hpp"

namespace memwarp {
namespace {

constexpr std::array kFinders{find_uncoalesced, find_misalignment,  find_bank_conflicts, find_partial_writes,
                              find_spills,      find_low_occupancy, find_tail_wave,      find_l2_thrashing,
                              find_imbalance,   find_mio_throttle};
/// Of the launch's duration. A smaller gain is within the model's error.
constexpr double kLeastGain = 0.05;

}  // namespace

std::vector<Advice> advise(const GpuConfig& config, const RecordedLaunch& launch, const LaunchCounts& counts,
                           const LaunchTimer& time, const std::function<double()>& duration_ns) {
  const Evidence evidence(config, launch.info, counts);
  if (evidence.totals.by_line.empty()) return {};
  const double idle_dram_ns =
      evidence.running_ns() * (1 - evidence.busy_share(Busy::kDram) / (1 - config.dram.refresh_share));
  std::vector<Advice> all;
  std::optional<double> before_ns;
  for (const auto find : kFinders) {
    for (Suspect& suspect : find(evidence)) {
      if (!suspect.is_glaring &&
          (suspect.spares_dram ? evidence.running_ns() : idle_dram_ns) < kLeastGain * counts.duration_ns)
        continue;
      Remedy remedy{config, launch.info};
      suspect.remove(remedy);
      if (!before_ns) before_ns = duration_ns();
      const double work_share =
          static_cast<double>(launch.info.grid.count()) / static_cast<double>(remedy.launch.grid.count());
      const double running_ns =
          time(remedy.config, remedy.apply_to(launch), remedy.what_if) - counts.overhead_ns;
      const double gain_ns = std::max(*before_ns - counts.overhead_ns - work_share * running_ns, 0.0);
      suspect.advice.gain_us = gain_ns / 1000;
      if (suspect.is_glaring || gain_ns >= kLeastGain * counts.duration_ns)
        all.push_back(std::move(suspect.advice));
    }
  }
  return all;
}

}  // namespace memwarp
