#include "sim/analysis/bound.hpp"

#include <fmt/core.h>

#include <numeric>

#include "sim/analysis/metrics.hpp"

namespace memwarp {
namespace {

/// A unit that is busy for this share of the time in which blocks run is taken to be the limit.
constexpr double kSaturated = 0.6;

struct Unit {
  Busy busy;
  const char* kind;
  const char* name;
};

constexpr std::array kUnits = std::to_array<Unit>({
    {Busy::kDram, "dram", "DRAM bandwidth"},
    {Busy::kL3, "l3", "L3 bandwidth"},
    {Busy::kL2, "l2", "L2 bandwidth"},
    {Busy::kBridge, "crossbar", "the link between L2's partitions"},
    {Busy::kL2ToGpc, "crossbar", "the crossbar's read bandwidth"},
    {Busy::kGpcToL2, "crossbar", "the crossbar's write bandwidth"},
    {Busy::kGpcToSm, "crossbar", "the SMs' read bandwidth"},
    {Busy::kSmToGpc, "crossbar", "the SMs' write bandwidth"},
    {Busy::kL1, "l1", "L1 and shared-memory wavefronts"},
    {Busy::kIssue, "compute", "instruction issue"},
    {Busy::kAlu, "compute", "the integer pipe"},
    {Busy::kFma, "compute", "the fp32 pipe"},
    {Busy::kMultiplier, "compute", "the integer multiplier"},
    {Busy::kFp16, "compute", "the fp16 pipe"},
    {Busy::kFp64, "compute", "the fp64 pipe"},
    {Busy::kXu, "compute", "conversions and special functions"},
    {Busy::kTensor, "compute", "the tensor cores"},
    {Busy::kDispatcher, "dispatch", "the rate of starting blocks"},
});

}  // namespace

Bound find_bound(const LaunchCounts& counts, const Totals& totals) {
  const double overhead_share = counts.overhead_ns / counts.duration_ns;
  if (overhead_share > 0.5)
    return {"launch", fmt::format("launch overhead ({:.0f}% of the time)", 100 * overhead_share)};

  const Unit& busiest =
      *std::ranges::max_element(kUnits, {}, [&](const Unit& unit) { return counts.tally.busy[unit.busy]; });
  const auto share_of = [&](const Unit& unit) {
    return counts.tally.busy[unit.busy] / (counts.duration_ns * kTimePerNs);
  };
  for (const Unit& unit : {busiest, Unit{Busy::kBusiestL2Slice, "l2", "one slice of L2"}}) {
    if (share_of(unit) / (1 - overhead_share) >= kSaturated)
      return {unit.kind, fmt::format("{} ({:.0f}% busy)", unit.name, 100 * share_of(unit))};
  }

  const auto& times = totals.warp_time.values;
  const auto* longest = std::max_element(times.begin() + 1, times.end());
  std::string stall(warp_state_name(static_cast<WarpState>(longest - times.begin())));
  std::ranges::replace(stall, '_', ' ');
  return {
      "latency",
      fmt::format("latency (the stall '{}' takes {:.0f}% of warps' time, and no unit is over {:.0f}% busy)",
                  stall, 100 * *longest / std::max(std::accumulate(times.begin(), times.end(), 0.0), 1.0),
                  std::ceil(100 * share_of(busiest)))};
}

}  // namespace memwarp
