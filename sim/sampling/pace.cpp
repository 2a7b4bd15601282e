#include "sim/sampling/pace.hpp"

#include <algorithm>
#include <cmath>

namespace memwarp {
namespace {

/// Below this share of the time, DRAM does not set the pace.
constexpr double kBusyDram = 0.6;

struct Milestone {
  double progress;
  double time;
};

/// Sets the time of a unit of progress, and its spread, from how near the milestones lie to a line.
void fit_line(const std::vector<Milestone>& milestones, Pace& pace) {
  const auto slope = [](Milestone from, Milestone to) {
    return to.progress > from.progress ? (to.time - from.time) / (to.progress - from.progress) : HUGE_VAL;
  };
  const Milestone first = milestones.front();
  const Milestone middle = milestones[milestones.size() / 2];
  const Milestone last = milestones.back();
  pace.time = slope(first, last);
  double off_line = 0;
  for (const Milestone& point : milestones)
    off_line =
        std::max(off_line, std::abs(point.time - first.time - pace.time * (point.progress - first.progress)));
  pace.spread = std::max(2 * off_line / (last.time - first.time),
                         std::abs(slope(first, middle) - slope(middle, last)) / pace.time);
}

/// Blocks drift out of step, so a window's place in time is the mean of its blocks'.
void fit_blocks(const History& history, Pace& pace) {
  std::vector<Milestone> milestones;
  for (auto window = history.latest(pace.windows); window != history.windows.end(); ++window)
    milestones.push_back({static_cast<double>(milestones.size()), window->mean_dispatch});
  fit_line(milestones, pace);
}

void fit_dram(const TimedGpu& gpu, const History& history, Pace& pace) {
  std::vector<Milestone> milestones;
  double dram_time = gpu.dram_time(history.latest(pace.windows)->evidence.traits);
  for (auto window = history.latest(pace.windows - 1); window != history.windows.end(); ++window) {
    milestones.push_back({window->before.tally.busy[Busy::kDram], static_cast<double>(window->before.time)});
    dram_time += gpu.dram_time(window->evidence.traits);
  }
  milestones.push_back(
      {history.observed.tally.busy[Busy::kDram], static_cast<double>(history.observed.time)});
  fit_line(milestones, pace);
  if (pace.time * kBusyDram > 1) pace.spread = HUGE_VAL;
  pace.time *= dram_time / static_cast<double>(pace.windows);
}

void fit_two_waves(const History& history, Pace& pace) {
  const TimedWindow& first = *history.latest(2);
  const TimedWindow& second = history.windows.back();
  fit_line({{0, static_cast<double>(first.start)},
            {1, static_cast<double>(second.start)},
            {2, static_cast<double>(history.now)}},
           pace);
  const double mean_life = second.mean_dispatch - first.mean_dispatch;
  pace.spread =
      std::max(pace.spread, std::abs(mean_life / static_cast<double>(second.start - first.start) - 1));
}

}  // namespace

std::optional<Pace> measure_pace(const TimedGpu& gpu, const History& history, Pace::Kind kind,
                                 size_t windows) {
  // An older block is no part of a steady state, and would go on as if no time had been added.
  const Time since = history.latest(kind == Pace::Kind::kInStep ? 1 : windows)->start;
  if (history.oldest_start < since || history.observed.time == history.latest(windows - 1)->before.time)
    return std::nullopt;
  Pace pace{.kind = kind,
            .windows = windows,
            .longest_life = static_cast<double>(history.now - history.oldest_start)};
  for (auto window = history.latest(windows - 1); window != history.windows.end(); ++window)
    pace.longest_life = std::max(pace.longest_life, static_cast<double>(window->longest_life));
  if (kind == Pace::Kind::kBlocks) fit_blocks(history, pace);
  if (kind == Pace::Kind::kDram) fit_dram(gpu, history, pace);
  if (kind == Pace::Kind::kInStep) fit_two_waves(history, pace);
  return pace.time > 0 && std::isfinite(pace.time + pace.spread) ? std::optional(pace) : std::nullopt;
}

}  // namespace memwarp
