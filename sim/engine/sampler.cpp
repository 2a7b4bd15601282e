#include "sim/engine/sampler.hpp"

namespace memwarp {
namespace {

/// A window is long enough to average out DRAM's noise: this many sectors, or four times as many
/// instructions.
constexpr double kWindowSectors = 1 << 16;
constexpr double kLongWaveSectors = 1 << 21;
constexpr uint64_t kMinLongWaves = 4;
constexpr size_t kGroups = 3;
constexpr size_t kMaxWindowsPerGroup = 16;
constexpr uint64_t kMinWindows = 8;
constexpr double kTimeTolerance = 0.02;
constexpr double kWorkTolerance = 0.01;
/// Where blocks need not run, one window in this many still does, to see that the work has not changed.
constexpr uint64_t kProbeInterval = 8;

double difference(const Figures<Work>& a, const Figures<Work>& b) {
  double largest = 0;
  for (size_t index = 0; index < a.values.size(); ++index) {
    // The count of distinct lines is an estimate, and too noisy to compare when it is small.
    const double floor = index == static_cast<size_t>(Work::kDistinctLines) ? 1000 : 1;
    largest =
        std::max(largest, std::abs(a.values[index] - b.values[index]) / std::max(b.values[index], floor));
  }
  return largest;
}

}  // namespace

Sampler::Sampler(Context& context, MemorySystem& memory, BlockSource& source, uint64_t wave_blocks,
                 SamplingOptions options, std::function<Snapshot(Time)> observe)
    : context_(&context),
      memory_(&memory),
      source_(&source),
      options_(std::move(options)),
      observe_(std::move(observe)),
      counter_(context),
      total_blocks_(context.launch->grid.count()),
      wave_blocks_(wave_blocks) {
  // A block that is passed over would signal nobody.
  options_.exact = options_.exact || context.launch->blocks_wait;
}

void Sampler::pull() { counter_.count(queued_.emplace_back(take())); }

BlockTrace Sampler::take() {
  BlockTrace block = source_->next();
  ++taken_blocks_;
  if (options_.progress && (taken_blocks_ < wave_blocks_ || taken_blocks_ % 64 == 0)) {
    options_.progress(static_cast<double>(taken_blocks_) / static_cast<double>(total_blocks_));
  }
  return block;
}

void Sampler::choose_window() {
  while (taken_blocks_ < wave_blocks_) pull();
  const Figures<Work> wave = counter_.take_work();
  const double size =
      std::max(wave[Work::kSectors] + wave[Work::kInstructions] / 4, static_cast<double>(wave_blocks_));
  const uint64_t blocks = wave_blocks_ * static_cast<uint64_t>(std::ceil(kWindowSectors / size));
  has_long_waves_ = size >= kLongWaveSectors && context_->compressed == nullptr;
  if (has_long_waves_) history_.push_back({observe_(0), wave});
  if (has_long_waves_ || total_blocks_ / blocks >= kMinWindows) window_blocks_ = blocks;
}

std::optional<Sampler::Block> Sampler::next(Time now) {
  DemandCounter* counter = nullptr;
  while (queued_.empty()) {
    if (taken_blocks_ == total_blocks_) return std::nullopt;
    if (taken_blocks_ == 0 && !options_.exact && total_blocks_ / wave_blocks_ >= kMinLongWaves) {
      choose_window();
    } else if (window_blocks_ != 0 && total_blocks_ - taken_blocks_ >= window_blocks_) {
      at_boundary(now);
    } else {
      queued_.push_back(take());
      counter = &counter_;
    }
  }
  if (options_.on_dispatch) options_.on_dispatch(now);
  Block block{std::move(queued_.front()), counter};
  queued_.pop_front();
  return block;
}

Figures<Work> Sampler::pull_window() {
  queued_.clear();
  while (queued_.size() < window_blocks_) pull();
  return counter_.take_work();
}

void Sampler::at_boundary(Time now) {
  Snapshot snapshot = observe_(now);
  const std::optional<Rate> rate = steady_rate(snapshot);
  const uint64_t skipped_before = skipped_blocks_;
  const Figures<Work> work = rate ? skip_windows(*rate) : pull_window();
  if (skipped_blocks_ != skipped_before) {
    history_.clear();
    snapshot = observe_(now);
  }
  if (history_.size() == kGroups * kMaxWindowsPerGroup) history_.pop_front();
  history_.push_back({std::move(snapshot), work});
}

std::optional<Sampler::Rate> Sampler::steady_rate(const Snapshot& now) const {
  if (has_long_waves_ && history_.size() >= 2) {
    if (std::optional<Rate> rate = rate_over(now, 2, 1); rate && rate->follows_l2) return rate;
  }
  // A noisy launch gets its chance with ever longer groups of windows.
  for (size_t group = 1; group * kGroups <= history_.size(); group *= 2) {
    if (std::optional<Rate> rate = rate_over(now, group * kGroups, group)) return rate;
  }
  return std::nullopt;
}

/// Of the latest `count` windows, if they have the same work and each `group` of them takes the same time.
std::optional<Sampler::Rate> Sampler::rate_over(const Snapshot& now, size_t count, size_t group) const {
  const size_t first = history_.size() - count;
  const Snapshot& start = history_[first].start;
  const double share = 1.0 / static_cast<double>(count);
  Rate rate{.time = static_cast<double>(now.time - start.time) * share,
            .l2_turnovers = (now.l2_turnovers - start.l2_turnovers) * share};
  // Until L2 has been filled once, write-backs and capacity misses have yet to start.
  rate.follows_l2 = may_follow_l2(start, now, rate.l2_turnovers);
  if (start.l2_turnovers < 1 && rate.l2_turnovers > 0 && !rate.follows_l2) return std::nullopt;

  for (size_t index = first; index < history_.size(); ++index) rate.work.add(history_[index].work, share);
  for (size_t index = first; index < history_.size(); index += group) {
    const Time end = index + group < history_.size() ? history_[index + group].start.time : now.time;
    const double time = static_cast<double>(end - history_[index].start.time) / static_cast<double>(group);
    rate.spread = std::max(rate.spread, std::abs(time - rate.time) / std::max(rate.time, 1.0));
  }
  const auto is_typical = [&](const Window& window) {
    return difference(window.work, rate.work) <= kWorkTolerance;
  };
  if (!std::all_of(history_.begin() + static_cast<ptrdiff_t>(first), history_.end(), is_typical))
    return std::nullopt;
  if (2 * rate.spread > kTimeTolerance) return std::nullopt;
  Tally timed = now.tally;
  timed.add(start.tally, -1);
  // Blocks that drift out of step make a window start ever earlier. Where DRAM sets the pace, the sectors
  // that were really served say how much work the time stands for.
  double served = 0;
  for (const Figures<Counter>& site : timed.sites) served += site[Counter::kTimedSectors];
  const bool follows_sectors =
      served > 0 && 2 * timed.busy[Busy::kDram] > static_cast<double>(now.time - start.time);
  const double scale = follows_sectors ? rate.work[Work::kSectors] / served : share;
  rate.time *= scale / share;
  rate.tally.add(timed, scale);
  if (rate.follows_l2) leave_out_dram(rate);
  return rate;
}

bool Sampler::may_follow_l2(const Snapshot& start, const Snapshot& now, double turnovers) const {
  // A wave's blocks go through L2 one after another, which is as good as side by side only if they fit.
  constexpr double kMostTurnovers = 0.5;
  constexpr double kMostDramShare = 0.4;
  return has_long_waves_ && turnovers <= kMostTurnovers &&
         now.tally.busy[Busy::kDram] - start.tally.busy[Busy::kDram] <=
             kMostDramShare * static_cast<double>(now.time - start.time);
}

void Sampler::leave_out_dram(Rate& rate) const {
  rate.tally.busy[Busy::kDram] = 0;
  for (Figures<Counter>& site : rate.tally.sites) {
    site[Counter::kL2HitSectors] +=
        (site[Counter::kDramReadBytes] - site[Counter::kPartialFillBytes]) / context_->geometry.sector_bytes;
    site[Counter::kDramReadBytes] = site[Counter::kDramWriteBytes] = site[Counter::kPartialFillBytes] = 0;
  }
}

void Sampler::pass_through_l2() {
  constexpr size_t kBatchRequests = 32;
  std::vector<std::pair<LineRequest, ByteMask>> requests;
  double dram_bytes = 0;
  for (size_t index = 0; index < queued_.size(); ++index) {
    counter_.walk(
        queued_[index], [](StreamReader::RunItem) {},
        [&](uint32_t number, const stream::Access& access) {
          if (access.space != Space::kGlobal) return;
          const Instruction& instruction = context_->launch->code.instructions[number];
          const CoalescedAccess& lines = context_->patterns.find(access, instruction).coalesced;
          const uint64_t base = context_->patterns.origin(access);
          const auto sm = static_cast<uint16_t>(index % context_->config->sm.count);
          for (int line = 0; line < lines.line_count; ++line)
            requests.emplace_back(
                line_request(*context_, number, access.space, base, lines.line_slots[line], sm),
                lines.bytes[line]);
          if (requests.size() < kBatchRequests) return;
          dram_bytes += memory_->pass_through(requests);
          requests.clear();
        });
  }
  dram_bytes += memory_->pass_through(requests);
  extrapolated_.busy[Busy::kDram] += dram_bytes / context_->config->dram.peak_gb_per_s() * kTimePerNs;
}

/// Leaves the next window to be timed, if there is one, in the queue, and returns its work.
Figures<Work> Sampler::skip_windows(const Rate& rate) {
  // The last window is timed, and for a later launch's sake enough of them to leave L2 as it would really be.
  // Where L2 is followed it is so already, and the wave that is running drains as the last one would.
  const bool refills_l2 = options_.keeps_l2_state && rate.l2_turnovers > 0;
  const uint64_t tail_windows =
      rate.follows_l2 ? 0 : 1 + (refills_l2 ? static_cast<uint64_t>(std::ceil(1 / rate.l2_turnovers)) : 0);
  while (true) {
    const Tally before = source_->can_skip() ? counter_.tally() : Tally{};
    const Figures<Work> work = pull_window();
    const uint64_t windows_left = (total_blocks_ - taken_blocks_) / window_blocks_;
    const double deviation = difference(work, rate.work);
    if (windows_left < tail_windows || deviation > kWorkTolerance) return work;

    if (rate.follows_l2) pass_through_l2();
    const uint64_t unseen = source_->can_skip() && !rate.follows_l2
                                ? std::min(kProbeInterval - 1, windows_left - tail_windows)
                                : 0;
    if (unseen > 0) {
      source_->skip(unseen * window_blocks_);
      taken_blocks_ += unseen * window_blocks_;
      extrapolated_.add(counter_.tally(), static_cast<double>(unseen));
      extrapolated_.add(before, -static_cast<double>(unseen));
    }
    const auto windows = static_cast<double>(1 + unseen);
    extrapolated_.add(rate.tally, windows);
    skipped_blocks_ += (1 + unseen) * window_blocks_;
    skipped_time_ += windows * rate.time;
    skipped_time_error_ += windows * rate.time * (rate.spread + deviation);
    if (windows_left == 0) {
      queued_.clear();
      return {};
    }
  }
}

Tally Sampler::untimed_tally() {
  Tally total = counter_.tally();
  total.add(extrapolated_);
  return total;
}

}  // namespace memwarp
