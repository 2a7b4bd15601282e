#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/advice/advice.hpp"
#include "sim/advice/remedy.hpp"
#include "sim/analysis/totals.hpp"

namespace memwarp {

/// One memory instruction at one buffer.
struct Witness {
  const Site& site;
  const Instruction& instruction;
  const Figures<Counter>& counts;
  const std::vector<WarpAccess>& samples;  ///< Never empty.
};

/// What there is to judge a launch by.
struct Evidence {
  Evidence(const GpuConfig& gpu, const LaunchInfo& info, const LaunchCounts& found);

  std::vector<Witness> witnesses(Space space) const;
  /// The time in which blocks run.
  double running_ns() const { return counts.duration_ns - counts.overhead_ns; }
  double busy_share(Busy unit) const {
    return counts.tally.busy[unit] / std::max(running_ns() * kTimePerNs, 1.0);
  }
  /// The busiest L2 slice's time over the mean, if that slice holds the launch up.
  std::optional<double> hot_slice_skew() const;
  double stall_share(WarpState state) const;
  /// Where the warps spend most time.
  SourceLine hottest_line() const;
  /// Advice that lacks its text and its gain.
  Advice at(const std::string& kind, SourceLine source) const;
  Advice at(const std::string& kind, const Witness& witness) const;

  const GpuConfig& config;
  const LaunchInfo& launch;
  const LaunchCounts& counts;
  LaunchTotals totals;
};

/// A fault that may be worth advice. Only timing the launch without it can tell.
struct Suspect {
  Advice advice;
  std::function<void(Remedy&)> remove;
  bool is_glaring =
      false;  ///< It wastes most of some resource, and is reported even if another limit hides its cost.
  bool spares_dram = false;       ///< Whether removing it could help a launch that keeps DRAM busy.
  bool spares_requests = true;    ///< Likewise the schedulers or L1.
  bool needs_all_blocks = false;  ///< Whether the launch's first blocks may not show it.
};

/// A fault that wastes less than this share of a resource is passed over.
constexpr double kNotableShare = 0.1;
constexpr double kGlaringShare = 0.5;
/// Of the busiest unit's load over the mean.
constexpr double kNotableSkew = 1.5;

/// The witness with the most of a counter. There must be one.
const Witness& most(const std::vector<Witness>& witnesses, Counter counter);

// One file each, and a line in advice.cpp.
std::vector<Suspect> find_bank_conflicts(const Evidence& evidence);
std::vector<Suspect> find_imbalance(const Evidence& evidence);
std::vector<Suspect> find_l2_thrashing(const Evidence& evidence);
std::vector<Suspect> find_low_occupancy(const Evidence& evidence);
std::vector<Suspect> find_misalignment(const Evidence& evidence);
std::vector<Suspect> find_mio_throttle(const Evidence& evidence);
std::vector<Suspect> find_partial_writes(const Evidence& evidence);
std::vector<Suspect> find_spills(const Evidence& evidence);
std::vector<Suspect> find_tail_wave(const Evidence& evidence);
std::vector<Suspect> find_uncoalesced(const Evidence& evidence);

/// The commonest distance in bytes from an active lane to the next, if over half of them have it. Otherwise
/// zero.
int64_t lane_stride(const std::vector<WarpAccess>& samples);
/// The resident blocks on an SM.
int resident_blocks(const GpuConfig& config, const LaunchInfo& launch);

}  // namespace memwarp
