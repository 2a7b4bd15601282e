#pragma once

#include "hwmodels/counting/tally.hpp"

namespace memwarp {

/// What decides the time of some blocks. Times are in Time units.
enum class Trait : uint8_t {
  kWaves,
  kInstructions,
  kWavefronts,
  kSectors,
  kBlockWork,  ///< From barrier to barrier, what the block's slowest warp takes if it never waits for memory.
  // These depend on the caches' contents.
  kL2ReadSectors,
  kL2WriteSectors,
  kSliceTime,
  kWarpWaits,   ///< The latencies of all accesses, by the level that has the line and how long it has had it.
  kBlockWaits,  ///< Those of each block's slowest warp.
  kSliceCrowding,
  // These concern DRAM.
  kDramCrowding,
  kDramReadSectors,
  kDramWriteSectors,
  kRowOpenings,
  kCount,
};

/// Where the requests that are in flight together meet.
struct Crowd {
  double requests = 0;
  double slice_time = 0;  ///< Of the busiest slice, or of the bridge.
  double dram_time = 0;   ///< Of the busiest channel or bank.
};

/// What a survey finds out about a window without timing it.
struct WindowEvidence {
  Figures<Trait> traits;  ///< But for the two kinds of crowding, which traits_at() adds.
  std::vector<double>
      run_times;  ///< For each run of instructions, its executions times what one takes alone.
  std::vector<Crowd> crowds;
  double longest_work = 0;   ///< The greatest of any one block.
  double longest_waits = 0;  ///< Likewise.

  /// Crowding counts only where it takes a fair part of the `time` that the window is thought to take.
  Figures<Trait> traits_at(double time) const;
};

/// How far two windows differ in each trait, as a share of how much of it `typical` has.
Figures<Trait> differences(const Figures<Trait>& traits, const Figures<Trait>& typical, double time);
/// The share of their instructions' time that two windows do not have in common.
double code_difference(const std::vector<double>& run_times, const std::vector<double>& typical);

}  // namespace memwarp
