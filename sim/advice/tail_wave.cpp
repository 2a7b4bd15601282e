#include <fmt/format.h>
#include <algorithm>
#include <cstdint>
#include <vector>

#include "common/text.hpp"
#include "sim/advice/suspect.hpp"

namespace memwarp {

std::vector<Suspect> find_tail_wave(const Evidence& evidence) {
  // The remedy times more blocks than the launch has, so their count is held to a few times that.
  constexpr uint64_t kMostCopies = 4;
  constexpr double kLeastEmptyShare = 0.2;
  // A launch that is not much longer than its overhead is too small to fill the GPU in any shape.
  constexpr double kLeastOverheads = 4;

  const uint64_t blocks = evidence.launch.grid.count();
  const uint64_t wave = uint64_t{1} * evidence.counts.occupancy.blocks * evidence.config.sm.count;
  const uint64_t filled = std::min(round_up(blocks, wave), kMostCopies * blocks);
  // Under one wave, an SM that has blocks may well be busy. Only idle SMs are a fault then.
  const double empty_share = blocks < wave ? 1 - evidence.busy_share(Busy::kSmActive)
                                           : 1 - static_cast<double>(blocks) / static_cast<double>(filled);
  if (filled == blocks || evidence.launch.blocks_cooperate() || empty_share < kLeastEmptyShare ||
      evidence.running_ns() < kLeastOverheads * evidence.config.launch.overhead_ns)
    return {};
  // More blocks would only queue at that slice.
  if (evidence.hot_slice_skew()) return {};

  Advice advice = evidence.at("tail_wave", evidence.hottest_line());
  advice.text = fmt::format(
      "The GPU holds {} blocks at once, and the {} has only {}. Cut the work into more and shorter blocks, "
      "or into a multiple of {}.",
      with_commas(wave), blocks < wave ? "grid" : "last wave", with_commas(blocks % wave), with_commas(wave));
  return {{.advice = advice,
           .remove = [filled](Remedy& remedy) { remedy.launch.grid = {static_cast<uint32_t>(filled)}; },
           .spares_requests = false}};
}

}  // namespace memwarp
