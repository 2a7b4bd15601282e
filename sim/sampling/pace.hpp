#pragma once

#include <deque>
#include <optional>

#include "sim/sampling/evidence.hpp"
#include "sim/sampling/timed_gpu.hpp"

namespace memwarp {

/// A window whose blocks have been handed to the engine.
struct TimedWindow {
  WindowEvidence evidence;
  Time start = 0;
  Observation before;        ///< A little after its start.
  double mean_dispatch = 0;  ///< When its blocks got their slots.
  Time longest_life = 0;     ///< Of the blocks that they followed.
};

/// The latest timed windows, and the engine's state after them.
struct History {
  std::deque<TimedWindow> windows;
  Time now = 0;
  Observation observed;   ///< A little after now.
  Time oldest_start = 0;  ///< Of the blocks that are still running.

  /// The first of the latest `count` windows.
  auto latest(size_t count) const { return windows.end() - static_cast<ptrdiff_t>(count); }
};

/// How fast some timed windows went.
struct Pace {
  enum class Kind : uint8_t {
    kBlocks,  ///< Each window takes the same time.
    kDram,    ///< DRAM is evenly busy, so a window's time follows its bytes.
    kInStep,  ///< Two long waves, whose blocks start and end together.
  };

  Kind kind = Kind::kBlocks;
  size_t windows = 0;
  double time = 0;    ///< Of a mean window.
  double spread = 0;  ///< By what share that may be off.
  double longest_life = 0;
};

/// Of the latest `windows` of the history, if they can have a pace of that kind.
std::optional<Pace> measure_pace(const TimedGpu& gpu, const History& history, Pace::Kind kind,
                                 size_t windows);

}  // namespace memwarp
