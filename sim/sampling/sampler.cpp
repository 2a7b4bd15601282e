#include "sim/sampling/sampler.hpp"

#include "common/interrupt.hpp"
#include "hwmodels/config/keys.hpp"
#include "sim/sampling/doubt.hpp"

namespace memwarp {
namespace {

// Sizes are in sectors for each SM. Four instructions count as one.
constexpr double kWindowSize = 1 << 9;
constexpr double kLargeWaveSize = 1 << 11;
constexpr double kLongWaveSize = 1 << 14;
constexpr double kInstructionSize = 0.25;
/// With fewer windows, by the kind of their waves, too few could be passed over to pay for the survey,
/// which costs half as much as timing.
constexpr std::array<uint64_t, 3> kFewestWindows{64, 64, 12};
constexpr size_t kMostTimedWindows = 96;
/// A pace is timed again after this many times the windows that it was found from.
constexpr uint64_t kTrust = 4;

double size_of(const Figures<Trait>& traits) {
  return traits[Trait::kSectors] + kInstructionSize * traits[Trait::kInstructions];
}

/// The size of a wave, from some of its blocks.
double guess_size(const KernelCode& code, AccessCounter& counter, WaveWalk& walk, const Wave& wave) {
  constexpr size_t kBlocks = 8;
  struct Sizer : WaveVisitor {
    const KernelCode* code;
    AccessCounter* counter;
    Figures<Trait> traits;

    void on_run(const WaveWalk::Warp& /*warp*/, StreamReader::RunItem item) {
      traits[Trait::kInstructions] += code->runs[item.run].count;
    }
    void on_access(const WaveWalk::Warp& /*warp*/, uint32_t number, const stream::Access& access) {
      traits[Trait::kSectors] += counter->split(number, access, 0).pattern->sectors;
    }
  } sizer{{}, &code, &counter, {}};
  for (size_t index = 0; index < kBlocks; ++index)
    walk.walk({{wave.blocks[index * wave.blocks.size() / kBlocks]}, {0}, {}}, sizer);
  return size_of(sizer.traits) * static_cast<double>(wave.blocks.size()) / kBlocks;
}

}  // namespace

Sampler::Sampler(TimedGpu gpu, BlockSource& source, SamplingOptions options)
    : gpu_(std::move(gpu)),
      source_(&source),
      options_(std::move(options)),
      total_blocks_(gpu_.launch->grid.count()) {}

BlockTrace Sampler::take() {
  throw_if_interrupted();
  BlockTrace block = source_->next();
  ++taken_blocks_;
  if (retake_) retake_->blocks->add(block);
  if (options_.progress && (taken_blocks_ < gpu_.block_slots || taken_blocks_ % 64 == 0)) {
    options_.progress(static_cast<double>(taken_blocks_) / static_cast<double>(total_blocks_));
  }
  return block;
}

/// Slots fall free in no order that could be foreseen.
Wave Sampler::take_wave() {
  Wave wave;
  wave.slots.resize(std::min<uint64_t>(gpu_.block_slots, blocks_left()));
  wave.blocks.reserve(wave.slots.size());
  for (uint32_t index = 0; index < wave.slots.size(); ++index) {
    wave.blocks.push_back(take());
    wave.slots[index] = index;
    if (taken_blocks_ > gpu_.block_slots) std::swap(wave.slots[index], wave.slots[random_() % (index + 1)]);
  }
  return wave;
}

std::optional<ResidentBlock> Sampler::next(Time now, uint32_t slot) {
  if (taken_blocks_ == 0) begin();
  if (survey_) {
    TimedWindow& latest = history_.windows.back();
    latest.longest_life = std::max(latest.longest_life, now - std::exchange(slot_starts_[slot], now));
    if (queued_.empty() && !stretch_) at_boundary(now);
    if (stretch_ && !is_last_to_end(now)) return std::nullopt;
    if (stretch_) pass_over(now);
  }
  if (queued_.empty()) {
    if (blocks_left() == 0) return std::nullopt;
    queued_.push_back({take()});
  }
  if (survey_) {
    TimedWindow& window = history_.windows.back();
    window.mean_dispatch +=
        static_cast<double>(now) / (window.evidence.traits[Trait::kWaves] * gpu_.block_slots);
  }
  last_dispatch_ = now;
  if (options_.on_dispatch) options_.on_dispatch(now);
  ResidentBlock block = std::move(queued_.front());
  queued_.pop_front();
  return block;
}

bool Sampler::can_pass_over() const {
  // A block that is passed over would signal nobody. What compressed lines take changes as they are written,
  // which the survey cannot try out. It has no L3, and its evidence holds for the default policies only.
  const GpuConfig& config = *gpu_.config;
  return !options_.exact && !gpu_.launch->blocks_wait && !gpu_.is_compressed && config.l3.size == 0 &&
         has_default_policies(config);
}

void Sampler::begin() {
  if (waves_left() < kFewestWindows.back() || !can_pass_over()) return;
  Wave first = take_wave();
  counts_ = std::make_unique<UntimedCounts>(gpu_);
  plan_windows(guess_size(gpu_.launch->code, counts_->counter, walk_.emplace(gpu_), first));
  if ((waves_left() + 1) / window_waves_ < kFewestWindows[static_cast<size_t>(waves_)]) {
    for (BlockTrace& block : first.blocks) queued_.push_back({std::move(block)});
    return;
  }
  retake_ = {gpu_.l2->duplicate(), std::make_shared<BlockStore>(gpu_.launch->warps_per_block())};
  for (const BlockTrace& block : first.blocks) retake_->blocks->add(block);
  survey_ = std::make_unique<Survey>(gpu_, counts_->counter);
  extrapolation_.emplace(gpu_);
  slot_starts_.resize(gpu_.block_slots);
  time_window(survey_window(std::move(first)), 0);
  if (ends_as_l2_fills()) give_up();
}

/// Going by its first window. Little of such a launch is steady, and what it writes back is a small
/// difference of large figures, which would leave too much in doubt.
bool Sampler::ends_as_l2_fills() const {
  constexpr double kFewestFills = 0.7;
  constexpr double kMostFills = 2.5;
  const double fills = static_cast<double>(survey_->l2().allocations() - gpu_.l2->allocations()) /
                       static_cast<double>(gpu_.l2->capacity_lines()) * static_cast<double>(total_blocks_) /
                       static_cast<double>(taken_blocks_);
  return waves_ != SteadyState::Waves::kLong && survey_->total()[Trait::kL2WriteSectors] > 0 &&
         fills >= kFewestFills && fills <= kMostFills;
}

void Sampler::give_up() {
  survey_.reset();
  retake_.reset();
}

/// Windows keep their length unless waves have changed a lot, for only those of one length can be compared.
void Sampler::plan_windows(double wave_size) {
  using enum SteadyState::Waves;
  const double size = std::max<double>(wave_size, gpu_.block_slots) / gpu_.config->sm.count;
  const auto waves =
      static_cast<uint64_t>(size >= kLargeWaveSize ? 1 : std::max(std::ceil(kWindowSize / size), 2.0));
  if (waves >= 2 * window_waves_ || 2 * waves <= window_waves_) window_waves_ = waves;
  waves_ = size >= kLongWaveSize ? kLong : size >= kLargeWaveSize ? kLarge : kShort;
}

Sampler::Window Sampler::survey_window(std::optional<Wave> first) {
  Window window;
  // A window ends early if its waves have grown, so that the traces that it holds stay few.
  const double largest = 2 * kLargeWaveSize * gpu_.config->sm.count;
  while (window.waves.size() < window_waves_ && size_of(survey_->traits()) < largest && blocks_left() != 0) {
    survey_->add(window.waves.emplace_back(first ? std::move(*first) : take_wave()), *walk_);
    first.reset();
  }
  window.evidence = survey_->take();
  plan_windows(size_of(window.evidence.traits) / static_cast<double>(window.waves.size()));
  return window;
}

void Sampler::time_window(Window window, Time now) {
  for (Wave& wave : window.waves) {
    for (BlockTrace& block : wave.blocks) queued_.push_back({std::move(block), true});
  }
  if (history_.windows.size() == kMostTimedWindows) history_.windows.pop_front();
  history_.windows.push_back({std::move(window.evidence), now, gpu_.observe()});
}

void Sampler::at_boundary(Time now) {
  if (blocks_left() == 0) return;
  // What little could still be passed over is not worth an exact result.
  if (!last_stretch_ && blocks_left() < total_blocks_ / 3) return give_up();
  history_.now = now;
  history_.observed = gpu_.observe();
  history_.oldest_start = std::ranges::min(slot_starts_);
  if (std::optional<SteadyState> state = SteadyState::find(gpu_, history_, waves_))
    open_stretch(std::move(*state));
  Window window = survey_window();
  if (stretch_ && admits(window)) {
    stretch_->next = std::move(window);
  } else {
    stretch_.reset();
    time_window(std::move(window), now);
  }
}

/// Blocks fall out of step over dozens of timed waves, which changes their pace. So each time that like
/// windows are timed again it is for as long as all the times before, and that pace holds for all of them.
void Sampler::open_stretch(SteadyState state) {
  const size_t windows = state.pace().windows;
  const std::optional<double> slowdown =
      last_stretch_ ? last_stretch_->state.slowdown_to(state) : std::nullopt;
  if (!slowdown) {
    stretch_ = {std::move(state), windows};
    return;
  }
  const Stretch& last = *last_stretch_;
  if (state.pace().kind != Pace::Kind::kInStep &&
      windows < std::min(last.timed_windows, kMostTimedWindows / 2))
    return;
  // Beyond that many windows the pace has settled, and a difference is noise.
  const double change = last.skipped_time * *slowdown *
                        std::min(static_cast<double>(windows) / static_cast<double>(last.timed_windows), 1.0);
  stretch_ = {std::move(state), last.timed_windows + windows, last.skipped_time + change};
  stretch_->correction = change;
  stretch_->slowdown = *slowdown;
}

bool Sampler::admits(const Window& window) {
  SteadyState& state = stretch_->state;
  return state.admitted_windows() < kTrust * state.pace().windows &&
         window.waves.back().blocks.size() == gpu_.block_slots &&
         waves_left() >= state.tail_windows() * window.waves.size() && state.admit(window.evidence);
}

/// Blocks in step all write their results at their end, which must reach L2 before what is passed over does.
bool Sampler::is_last_to_end(Time now) {
  if (stretch_->state.pace().kind != Pace::Kind::kInStep) return true;
  idle_since_.push_back(now);
  return idle_since_.size() == gpu_.block_slots;
}

/// Passes over the stretch, and hands the window after it to the engine.
void Sampler::pass_over(Time now) {
  std::optional<Window>& window = stretch_->next;
  for (bool admitted = true; admitted;) {
    for (const Wave& wave : window->waves) extrapolation_->pass_over(wave, *walk_);
    window.reset();
    if (blocks_left() != 0) window = survey_window();
    admitted = window && admits(*window);
  }
  extrapolation_->charge(stretch_->state);
  stretch_->skipped_time += stretch_->state.admitted_time();
  extrapolation_->correct(stretch_->correction, 0);
  disagreement_ = std::max(disagreement_, std::abs(stretch_->slowdown) * stretch_->skipped_time);
  history_.windows.clear();
  if (window) {
    // The slots would not have waited.
    double idle = 0;
    for (const Time since : idle_since_) idle += static_cast<double>(now - since) / gpu_.block_slots;
    extrapolation_->correct(-idle, idle);
    if (!idle_since_.empty()) std::ranges::fill(slot_starts_, now);
  }
  time_window(window ? std::move(*window) : Window{}, now);
  idle_since_.clear();
  window.reset();
  last_stretch_ = std::exchange(stretch_, std::nullopt);
}

Extrapolation::Total Sampler::skipped(Time end) const {
  if (!last_stretch_) return {};
  Extrapolation::Total total = extrapolation_->total();
  total.time_error = std::hypot(total.time_error, disagreement_);
  total.time_error = time_doubt(total, end, end - last_dispatch_, last_stretch_->state.wave_time());
  return total;
}

std::optional<Sampler::Retake> Sampler::retake(Time end) {
  if (!last_stretch_) return std::nullopt;
  return is_trusted(gpu_, skipped(end), end, survey_->total()) ? std::nullopt
                                                               : std::exchange(retake_, std::nullopt);
}

}  // namespace memwarp
