#include "sim/sampling/doubt.hpp"

#include <algorithm>
#include <cmath>

namespace memwarp {
namespace {

constexpr double kOrdinaryDrainWaves = 2;
constexpr double kLateShare = 0.2;
constexpr double kLittleShare = 0.01;
constexpr double kMostTimeDoubt = 0.03;
constexpr double kMostTrafficDoubt = 0.025;
/// Traffic one way that hardly counts is measured against this share of that both ways.
constexpr double kOfBothWays = 0.0001;

}  // namespace

double time_doubt(const Extrapolation::Total& skipped, Time end, Time drain, double wave_time) {
  // How long a few long blocks take at the end depends on which of them share an SM, and that on every block
  // before them.
  const double of_stragglers = std::max(static_cast<double>(drain) - kOrdinaryDrainWaves * wave_time, 0.0);
  return std::hypot(skipped.time_error, of_stragglers, kChaos * (static_cast<double>(end) + skipped.time));
}

bool is_trusted(const TimedGpu& gpu, const Extrapolation::Total& skipped, Time end,
                const Figures<Trait>& surveyed) {
  Tally tally = gpu.observe().tally;
  tally.add(skipped.tally);
  const double both = tally.sum(Counter::kDramReadBytes) + tally.sum(Counter::kDramWriteBytes);
  // As far as the survey was off for the timed blocks, those passed over are likely to be off too.
  const double growth = std::max(
      static_cast<double>(skipped.blocks) / static_cast<double>(gpu.launch->grid.count() - skipped.blocks),
      1.0);
  const int sector_bytes = gpu.config->sector_bytes;
  const auto is_close = [&](Counter counter, Trait trait, double other_doubt) {
    const double bytes = tally.sum(counter);
    return std::hypot(growth * (bytes - surveyed[trait] * sector_bytes), other_doubt) <=
           kMostTrafficDoubt * std::max(bytes, kOfBothWays * both);
  };
  // Blocks that were running write later than they would have, which changes what is left dirty.
  const double written = tally.sum(Counter::kDramWriteBytes);
  const double wave_writes =
      (written + static_cast<double>(gpu.l2->dirty_sectors()) * sector_bytes) / surveyed[Trait::kWaves];
  const double late_writes = skipped.cuts_waves && written > 0 ? kLateShare * wave_writes : 0;
  // Timing resumes with stale lines in L1, so each SM may fetch a block's lines again that writes have driven
  // from L2.
  const double block_bytes =
      tally.sum(Counter::kTimedSectors) * sector_bytes / static_cast<double>(gpu.launch->grid.count());
  const bool reads_little =
      tally.sum(Counter::kDramReadBytes) < kLittleShare * both && tally.sum(Counter::kL1HitSectors) > 0;
  const double refetched = reads_little ? gpu.config->sm.count * block_bytes : 0;
  return skipped.time_error <= kMostTimeDoubt * (static_cast<double>(end) + skipped.time) &&
         is_close(Counter::kDramReadBytes, Trait::kDramReadSectors, refetched) &&
         is_close(Counter::kDramWriteBytes, Trait::kDramWriteSectors, late_writes);
}

}  // namespace memwarp
