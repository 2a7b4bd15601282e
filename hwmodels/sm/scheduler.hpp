#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "hwmodels/time.hpp"

namespace memwarp {

/// The arithmetic pipes behind one scheduler. kMultiplier is the part of kFma that can multiply integers.
/// kXu does conversions and special functions.
enum class Pipe : uint8_t { kAlu, kFma, kMultiplier, kFp16, kFp64, kXu, kTensor };
constexpr int kPipeCount = 7;

/// What a run of instructions asks of its scheduler.
struct SegmentCost {
  Time issue = 0;  ///< One cycle per instruction.
  Time lost = 0;   ///< Turns in which, among several warps, each that is ready wants a busy pipe.
  Time alone = 0;  ///< The duration with no other warp present, dependencies included.
  std::array<Time, kPipeCount> pipe{};  ///< How long each pipe is held.
  uint32_t used_pipes = 0;              ///< A bit for each that is.

  void hold(Pipe which, Time duration) {
    pipe[static_cast<size_t>(which)] = duration;
    if (duration != 0) used_pipes |= 1U << static_cast<int>(which);
  }
};

/// One warp scheduler: an issue port and its pipes, shared by the warps assigned to it.
class Scheduler {
 public:
  struct Outcome {
    Time end;
    Time not_selected;   ///< Delay from other warps taking the issue port.
    Time pipe_throttle;  ///< Delay from other warps filling a pipe.
  };

  /// `shared_fp64` is the SM's one unit, or null if each scheduler has its own.
  Outcome issue(Time start, const SegmentCost& cost, Resource* shared_fp64 = nullptr) {
    // A warp issues in order, so a wait for the port or a pipe puts off all that follows.
    const Time turn = port_.acquire(start, cost.issue + cost.lost);
    issued_ += cost.issue;
    Time granted = turn;
    for (uint32_t used = cost.used_pipes; used != 0; used &= used - 1) {
      const int pipe = std::countr_zero(used);
      const bool is_shared = pipe == static_cast<int>(Pipe::kFp64) && shared_fp64 != nullptr;
      granted = std::max(granted, (is_shared ? *shared_fp64 : pipes_[pipe]).acquire(start, cost.pipe[pipe]));
    }
    return {granted + cost.alone, turn - start, granted - turn};
  }

  /// For work that goes on while its warp does. Returns when it ends.
  Time hold(Pipe pipe, Time from, Time duration) {
    return pipes_[static_cast<size_t>(pipe)].acquire(from, duration) + duration;
  }

  Time free_at() const { return port_.free_at(); }
  Time issue_busy() const { return issued_; }
  Time pipe_busy(int pipe) const { return pipes_[pipe].busy(); }

 private:
  Resource port_;
  Time issued_ = 0;
  std::array<Resource, kPipeCount> pipes_;
};

}  // namespace memwarp
