#pragma once

#include <memory>
#include <random>

#include "hwmodels/dispatch/dispatcher.hpp"
#include "sim/sampling/extrapolation.hpp"
#include "sim/sampling/options.hpp"
#include "sim/sampling/survey.hpp"
#include "traces/stream/block_store.hpp"

namespace memwarp {

/// Hands blocks to the engine, and passes over those that only repeat a steady state.
///
/// Blocks are taken in windows of whole waves, and a Survey looks at each before it is timed. Once timed
/// windows form a SteadyState, those that it admits go to the Extrapolation instead. If at the end
/// that leaves too much in doubt, the launch is to be timed again, whole.
class Sampler : public BlockSupply {
 public:
  /// The launch as it was before it began.
  struct Retake {
    L2Cache l2;
    std::shared_ptr<BlockStore> blocks;
  };

  Sampler(TimedGpu gpu, BlockSource& source, SamplingOptions options);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;

  std::optional<ResidentBlock> next(Time now, uint32_t slot) override;

  /// Of the blocks that the survey has counted in the SMs' stead. It may be null.
  const UntimedCounts* counts() const { return counts_.get(); }
  /// What was passed over in a launch whose timed blocks ended at `end`.
  Extrapolation::Total skipped(Time end) const;
  /// Unless those figures can be trusted.
  std::optional<Retake> retake(Time end);

 private:
  struct Window {
    std::vector<Wave> waves;
    WindowEvidence evidence;
  };
  struct Stretch {
    SteadyState state;
    // With the earlier stretches of windows like these.
    size_t timed_windows = 0;
    double skipped_time = 0;
    double correction = 0;       ///< What this pace added to the time of those.
    double slowdown = 0;         ///< The share by which it is slower than the one before.
    std::optional<Window> next;  ///< The window to be passed over next.
  };

  BlockTrace take();
  Wave take_wave();
  uint64_t blocks_left() const { return total_blocks_ - taken_blocks_; }
  uint64_t waves_left() const { return blocks_left() / gpu_.block_slots; }
  bool can_pass_over() const;
  void begin();
  bool ends_as_l2_fills() const;
  void give_up();
  void plan_windows(double wave_size);
  Window survey_window(std::optional<Wave> first = std::nullopt);
  void time_window(Window window, Time now);
  void at_boundary(Time now);
  void open_stretch(SteadyState state);
  bool admits(const Window& window);
  void pass_over(Time now);
  bool is_last_to_end(Time now);

  TimedGpu gpu_;
  BlockSource* source_;
  SamplingOptions options_;
  uint64_t total_blocks_;
  uint64_t taken_blocks_ = 0;
  std::deque<ResidentBlock> queued_;

  // Only for a launch that is long enough to be sampled.
  std::optional<WaveWalk> walk_;
  std::unique_ptr<UntimedCounts> counts_;
  std::unique_ptr<Survey> survey_;
  std::optional<Extrapolation> extrapolation_;
  std::minstd_rand random_{1};  // NOLINT(bugprone-random-generator-seed): results must repeat.
  SteadyState::Waves waves_ = SteadyState::Waves::kShort;
  uint64_t window_waves_ = 0;
  History history_;
  std::vector<Time> slot_starts_;
  Time last_dispatch_ = 0;
  std::optional<Stretch> stretch_;  ///< That is being passed over.
  std::optional<Stretch> last_stretch_;
  std::vector<Time> idle_since_;  ///< Of the slots that wait for a wave in step to end.
  double disagreement_ = 0;  ///< The most time that hangs on which of two paces of like windows is right.
  std::optional<Retake> retake_;
};

}  // namespace memwarp
