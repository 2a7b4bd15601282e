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
  Time issue = 0;                       ///< One cycle per instruction.
  Time alone = 0;                       ///< The duration with no other warp present, dependencies included.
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
    const Time alone_end = start + cost.alone;
    static const double kA = getenv("XA") ? atof(getenv("XA")) : 0;
    static const double kB = getenv("XB") ? atof(getenv("XB")) : 0;
    const Time turn = port_.acquire(start, cost.issue);
    const Time port_end = std::max(alone_end + (Time)(kA * (turn - start)), turn + cost.issue);
    Time end = port_end;
    for (uint32_t used = cost.used_pipes; used != 0; used &= used - 1) {
      const int pipe = std::countr_zero(used);
      if (pipe == static_cast<int>(Pipe::kFp64) && shared_fp64 != nullptr) {
        end = std::max(end, shared_fp64->acquire(start, cost.pipe[pipe]) + cost.alone);
        continue;
      }
      // A pipe's own occupancy is part of `alone`; only the wait for it is new.
      const Time granted = pipes_[pipe].acquire(start, cost.pipe[pipe]);
      end = std::max(
          {end, granted + std::min(cost.pipe[pipe], cost.alone), alone_end + (Time)(kB * (granted - start))});
    }
    return {end, port_end - alone_end, end - port_end};
  }

  /// For work that goes on while its warp does. Returns when it ends.
  Time hold(Pipe pipe, Time from, Time duration) {
    return pipes_[static_cast<size_t>(pipe)].acquire(from, duration) + duration;
  }

  Time issue_busy() const { return port_.busy(); }
  Time pipe_busy(int pipe) const { return pipes_[pipe].busy(); }

 private:
  Resource port_;
  std::array<Resource, kPipeCount> pipes_;
};

}  // namespace memwarp
