#pragma once

#include "sim/sampling/extrapolation.hpp"

namespace memwarp {

/// Any change to the order of events moves a launch's time by up to this share. It holds too for a launch
/// that finds in L2 what a sampled one left.
constexpr double kChaos = 0.021;

/// How far the time of a sampled launch may be from the exact one. Its timed blocks ended at `end`, `drain`
/// after the last of them began. `wave_time` is that of its latest steady state.
double time_doubt(const Extrapolation::Total& skipped, Time end, Time drain, double wave_time);

/// Whether the launch's time, and its DRAM traffic each way, are within 3% of the exact ones. `surveyed` is
/// of all its blocks.
bool is_trusted(const TimedGpu& gpu, const Extrapolation::Total& skipped, Time end,
                const Figures<Trait>& surveyed);

}  // namespace memwarp
