#include "sim/sampling/steady_state.hpp"

#include <algorithm>
#include <cmath>

namespace memwarp {
namespace {

constexpr double kMostSpread = 0.015;
/// How far a window may differ from the typical one in any trait, beyond what the timed ones do.
constexpr double kMostDeviation = 0.01;
constexpr double kMostScatter = 0.06;
/// How much longer than the longest timed block another may be, where the launch's end is timed.
constexpr double kLongestBlockMargin = 1.25;
/// Write-backs come in surges, which this many windows average out.
constexpr size_t kWindowsForSurges = 16;
constexpr double kMostSurge = 0.4;
/// A window may differ by this many times what the timed ones do.
constexpr double kSlack = 1.5;
/// How far the survey may be from the engine, as shares of DRAM's traffic and of L1's.
constexpr double kMostDramMismatch = 0.015;
constexpr double kMostL1Mismatch = 0.04;
constexpr double kSaturatedSm = 0.8;
constexpr double kIdleDram = 0.4;

/// That a pace of blocks or of DRAM is found from.
size_t fewest_windows(SteadyState::Waves waves, double window_blocks) {
  constexpr double kBlocksAgainstNoise = 512;
  constexpr double kMostAgainstNoise = 16;
  const double least = waves == SteadyState::Waves::kShort ? 7 : 4;
  if (waves == SteadyState::Waves::kLong) return static_cast<size_t>(least);
  return static_cast<size_t>(std::clamp(kBlocksAgainstNoise / window_blocks, least, kMostAgainstNoise));
}

}  // namespace

void SteadyState::Mean::add(const Figures<Trait>& more_traits, const std::vector<double>& more_run_times) {
  count += 1;
  Figures<Trait> step = more_traits;
  step.add(traits, -1);
  traits.add(step, 1 / count);
  run_times.resize(more_run_times.size());
  for (size_t run = 0; run < run_times.size(); ++run)
    run_times[run] += (more_run_times[run] - run_times[run]) / count;
}

std::optional<SteadyState> SteadyState::find(const TimedGpu& gpu, const History& history, Waves waves) {
  const auto of_pace = [&](Pace::Kind kind, size_t windows) -> std::optional<SteadyState> {
    const std::optional<Pace> pace = measure_pace(gpu, history, kind, windows);
    if (!pace || pace->spread > kMostSpread) return std::nullopt;
    SteadyState state(gpu, history, *pace);
    state.pace_.spread += state.backlog_growth();
    const bool holds =
        state.pace_.spread <= kMostSpread && state.has_alike_windows() && state.explains_traffic();
    return holds ? std::optional(std::move(state)) : std::nullopt;
  };
  if (waves == Waves::kLong && history.windows.size() >= 2) {
    if (std::optional<SteadyState> state = of_pace(Pace::Kind::kInStep, 2)) return state;
  }
  // The more windows, the less noise. Fewer leave out more of what came before the steady state.
  const size_t fewest =
      fewest_windows(waves, history.windows.back().evidence.traits[Trait::kWaves] * gpu.block_slots);
  for (size_t windows = history.windows.size(); windows >= fewest; windows -= 1 + windows / 8) {
    for (const Pace::Kind kind : {Pace::Kind::kBlocks, Pace::Kind::kDram}) {
      if (std::optional<SteadyState> state = of_pace(kind, windows)) return state;
    }
  }
  return std::nullopt;
}

SteadyState::SteadyState(const TimedGpu& gpu, const History& history, const Pace& pace)
    : gpu_(&gpu), pace_(pace) {
  const std::ranges::subrange windows(history.latest(pace.windows), history.windows.end());
  for (const TimedWindow& window : windows) {
    typical_.add(traits_of(window.evidence), window.evidence.run_times);
    longest_work_ = std::max(longest_work_, window.evidence.longest_work);
    longest_waits_ = std::max(longest_waits_, window.evidence.longest_waits);
  }
  for (const TimedWindow& window : windows) {
    std::ranges::transform(scatter_.values,
                           differences(traits_of(window.evidence), typical_.traits, pace.time).values,
                           scatter_.values.begin(), [](double a, double b) { return std::max(a, b); });
    code_scatter_ = std::max(code_scatter_, code_difference(window.evidence.run_times, typical_.run_times));
  }
  const bool in_step = pace.kind == Pace::Kind::kInStep;
  // The first window's time is partly that of the blocks before it.
  const TimedWindow& from = windows[in_step ? 0 : 1];
  const double scale = pace_.time / static_cast<double>(history.observed.time - from.before.time);
  tally_.add(history.observed.tally, scale);
  tally_.add(from.before.tally, -scale);

  const auto& busy = tally_.busy.values;
  computes_ =
      in_step && tally_.busy[Busy::kDram] <= kIdleDram * pace.time &&
      *std::max_element(busy.begin(), &busy[static_cast<size_t>(Busy::kL1) + 1]) >= kSaturatedSm * pace.time;
  longest_work_ *= in_step ? 1 + kMostDeviation : kLongestBlockMargin;
  longest_waits_ *= in_step && !computes_ ? 1 + kMostDeviation : kLongestBlockMargin;
}

Figures<Trait> SteadyState::traits_of(const WindowEvidence& evidence) const {
  Figures<Trait> traits = evidence.traits_at(pace_.time);
  // The bytes are in the time already, which leaves how unevenly they are spread.
  if (pace_.kind == Pace::Kind::kDram) traits[Trait::kDramCrowding] -= gpu_->dram_time(traits);
  return traits;
}

double SteadyState::time_of(const Figures<Trait>& traits) const {
  if (pace_.kind != Pace::Kind::kDram) return pace_.time;
  return pace_.time * gpu_->dram_time(traits) / gpu_->dram_time(typical_.traits);
}

/// The most that the time is taken to change with a trait, as a share of the trait's own change.
double SteadyState::weight(Trait trait) const {
  // Where the time follows DRAM's bytes, what is left is how well the mix of reads, writes and rows goes.
  constexpr double kOfMix = 0.2;
  constexpr double kOfRows = 0.5;
  if (trait <= Trait::kDramCrowding) return 1;
  if (computes_) return 0;
  // Traffic takes no more time than DRAM is busy for. Its latency is among the waits.
  if (pace_.kind != Pace::Kind::kDram) return std::clamp(tally_.busy[Busy::kDram] / pace_.time, kOfMix, 1.0);
  return trait == Trait::kRowOpenings ? kOfRows : kOfMix;
}

bool SteadyState::has_alike_windows() const {
  const double most = pace_.kind == Pace::Kind::kInStep ? kMostDeviation : kMostScatter;
  const Trait end = computes_ ? Trait::kL2ReadSectors : Trait::kCount;
  for (size_t index = 0; index < static_cast<size_t>(end); ++index) {
    const auto trait = static_cast<Trait>(index);
    const bool may_surge = trait >= Trait::kDramCrowding && pace_.windows >= kWindowsForSurges;
    if (weight(trait) * scatter_[trait] > (may_surge ? kMostSurge : most)) return false;
  }
  return code_scatter_ <= most;
}

/// While a queue grows, blocks follow each other faster than they can for good.
double SteadyState::backlog_growth() const {
  const GpuConfig& config = *gpu_->config;
  const double asked =
      gpu_->dram_time(tally_.sum(Counter::kDramReadBytes) + tally_.sum(Counter::kDramWriteBytes));
  // Writes that wait for a batch to fill are no backlog.
  const double collecting =
      gpu_->dram_time(0.5 * config.dram.write_batch * config.dram.channels() * config.line_bytes) /
      typical_.count;
  const double of_dram = (asked - tally_.busy[Busy::kDram] - collecting) / std::max(asked, 1.0);
  // The other units count as busy from when they are asked.
  return std::max({of_dram, std::ranges::max(tally_.busy.values) / pace_.time - 1, 0.0});
}

/// The survey's order of requests is not the engine's. Where that changes what the caches pass on, it is no
/// evidence.
bool SteadyState::explains_traffic() const {
  const double timed_sectors = tally_.sum(Counter::kTimedSectors);
  const double scale = timed_sectors > 0 ? typical_.traits[Trait::kSectors] / timed_sectors : 1;
  const double all = typical_.traits[Trait::kDramReadSectors] + typical_.traits[Trait::kDramWriteSectors];
  const auto agrees = [&](Counter counter, Trait trait) {
    const double timed = scale * tally_.sum(counter) / gpu_->config->sector_bytes;
    // The engine's traffic lags behind the survey's, by up to a window.
    const double lag = 2 * scatter_[trait] / typical_.count;
    return std::abs(timed - typical_.traits[trait]) <= (kMostDramMismatch + lag) * all + 1;
  };
  const double l2_sectors =
      scale * (tally_.sum(Counter::kL2ReadSectors) + tally_.sum(Counter::kL2WriteSectors));
  const double l1_difference =
      std::abs(l2_sectors - typical_.traits[Trait::kL2ReadSectors] - typical_.traits[Trait::kL2WriteSectors]);
  return l1_difference <= kMostL1Mismatch * typical_.traits[Trait::kSectors] &&
         agrees(Counter::kDramReadBytes, Trait::kDramReadSectors) &&
         agrees(Counter::kDramWriteBytes, Trait::kDramWriteSectors);
}

double SteadyState::deviation(const Figures<Trait>& traits, const std::vector<double>& run_times,
                              double slack) const {
  const Figures<Trait> shares = differences(traits, typical_.traits, pace_.time);
  double largest = std::max(code_difference(run_times, typical_.run_times) - slack * code_scatter_, 0.0);
  // What has been shown not to count does not add up either.
  if (computes_) slack = 2;
  for (size_t index = 0; index < shares.values.size(); ++index) {
    largest = std::max(
        largest, weight(static_cast<Trait>(index)) * (shares.values[index] - slack * scatter_.values[index]));
  }
  return largest;
}

bool SteadyState::admit(const WindowEvidence& evidence) {
  const Figures<Trait> traits = traits_of(evidence);
  if (evidence.longest_work > longest_work_ || evidence.longest_waits > longest_waits_) return false;
  if (computes_ && gpu_->dram_time(traits) > kIdleDram * pace_.time) return false;
  // One window may differ as the timed ones do. In the mean of many that averages out, and a drift does not.
  if (deviation(traits, evidence.run_times, kSlack) > kMostDeviation) return false;
  Mean with_it = admitted_;
  with_it.add(traits, evidence.run_times);
  if (deviation(with_it.traits, with_it.run_times, std::min(kSlack, 2 * kSlack / with_it.count)) >
      kMostDeviation)
    return false;
  admitted_ = std::move(with_it);
  return true;
}

std::optional<double> SteadyState::slowdown_to(const SteadyState& other) const {
  Figures<Trait> traits = other.typical_.traits;
  // Each measures crowding against its own time.
  for (const Trait trait : {Trait::kSliceCrowding, Trait::kDramCrowding})
    traits[trait] = typical_.traits[trait];
  if (deviation(traits, other.typical_.run_times, 1) > kMostDeviation) return std::nullopt;
  return other.pace_.time / time_of(traits) - 1;
}

uint64_t SteadyState::tail_windows() const {
  if (pace_.kind == Pace::Kind::kInStep) return 0;
  return static_cast<uint64_t>(std::ceil(pace_.longest_life / pace_.time));
}

double SteadyState::time_error() const {
  // The blocks that are running stand in for the last that were passed over, and find other lines in L1.
  constexpr double kOfLongestLife = 0.1;
  const double seam = pace_.kind == Pace::Kind::kInStep ? 0 : kOfLongestLife * pace_.longest_life;
  return seam +
         admitted_time() * std::hypot(pace_.spread, deviation(admitted_.traits, admitted_.run_times, 0));
}

}  // namespace memwarp
