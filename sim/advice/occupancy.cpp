#include <fmt/format.h>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/text.hpp"
#include "sim/advice/suspect.hpp"
#include "sim/analysis/bound.hpp"

namespace memwarp {
namespace {

/// Lowers the block's demand of whatever limits it until twice as many fit, or as many as anything else
/// allows.
void relax(std::string_view limiter, Remedy& remedy) {
  LaunchInfo& launch = remedy.launch;
  const int before = resident_blocks(remedy.config, launch);
  const auto is_short = [&] {
    const Occupancy now = compute_occupancy(remedy.config.sm, block_demand(launch));
    return now.blocks < 2 * before && now.limiter == limiter;
  };
  if (limiter == "blocks") remedy.config.sm.max_blocks *= 2;
  while (limiter == "registers" && is_short()) --launch.registers_per_thread;
  if (limiter != "shared memory") return;
  launch.carveout_percent.reset();
  launch.static_shared_bytes += std::exchange(launch.dynamic_shared_bytes, 0);
  while (launch.static_shared_bytes > 0 && is_short())
    launch.static_shared_bytes = (launch.static_shared_bytes - 1) / 128 * 128;
}

}  // namespace

std::vector<Suspect> find_low_occupancy(const Evidence& evidence) {
  const Occupancy& occupancy = evidence.counts.occupancy;
  const GpuConfig& config = evidence.config;
  const bool blocks_wait = evidence.launch.grid.count() > uint64_t{1} * occupancy.blocks * config.sm.count;
  const bool is_low = 2 * occupancy.warps <= config.sm.max_warps && occupancy.limiter != "warps";
  if (!blocks_wait || !is_low ||
      (find_bound(evidence.counts, evidence.totals.all).kind != "latency" &&
       evidence.stall_share(WarpState::kLongScoreboard) < kGlaringShare))
    return {};

  Remedy relaxed{config, evidence.launch};
  relax(occupancy.limiter, relaxed);
  const std::string cure =
      occupancy.limiter == "blocks" ? "Blocks of twice as many threads"
      : occupancy.limiter == "registers"
          ? fmt::format("{} registers a thread, if they cause no spills,",
                        relaxed.launch.registers_per_thread)
          : fmt::format("{} bytes of shared memory a block, with no preferred carve-out,",
                        with_commas(relaxed.launch.static_shared_bytes));
  Advice advice = evidence.at("low_occupancy", evidence.hottest_line());
  advice.text = fmt::format(
      "An SM holds {} warps of {}, limited by {}, and they are too few to hide the wait here. {} would let "
      "it hold {}.",
      occupancy.warps, config.sm.max_warps, occupancy.limiter, cure,
      compute_occupancy(relaxed.config.sm, block_demand(relaxed.launch)).warps);
  return {{.advice = advice,
           .remove = [limiter = occupancy.limiter](Remedy& remedy) { relax(limiter, remedy); },
           .spares_requests = false}};
}

}  // namespace memwarp
