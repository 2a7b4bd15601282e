#include <gtest/gtest.h>

#include <algorithm>

#include "hwmodels/config/loader.hpp"
#include "hwmodels/dram/channel.hpp"
#include "hwmodels/l2/l2_cache.hpp"

namespace memwarp {
namespace {

constexpr LineGeometry kGeometry{128, 32};
constexpr L2Config kOneLine{
    .size = 128, .slices = 1, .partitions = 1, .ways = 1, .interleave_bytes = 256, .fetch_bytes = 64};

L2Access at(uint64_t line, SectorMask sectors) { return {{0, line}, line, sectors, Retention::kNormal}; }

TEST(L2Cache, AMissFetchesWholeUnits) {
  EXPECT_EQ(L2Cache(kOneLine, kGeometry).read(at(1, 0b0100), 0, 0).outcome.fetch, 0b1100);
  EXPECT_EQ(L2Cache(kOneLine, kGeometry).read(at(1, 0b0100), 256, 0).outcome.fetch, 0b1111);
}

TEST(L2Cache, OnlyASectorThatStaysPartlyWrittenMustBeMerged) {
  L2Cache cache(kOneLine, kGeometry);
  const ByteMask first_halves(0x0000ffff'0000ffff);
  const ByteMask second_half(0xffff0000);
  cache.write(at(1, 0b11), 0, &first_halves, 9);
  cache.write(at(1, 0b01), 0, &second_half, 9);
  const Writeback evicted = cache.write(at(2, 0b1), 0b1, nullptr, 0);
  EXPECT_EQ(std::tuple(evicted.line, evicted.sectors, evicted.incomplete, evicted.writer),
            std::tuple(1U, 0b11U, 0b10U, 9U));
}

TEST(SliceMap, SpreadsStreamsAndStridesOverAnyCountOfSlices) {
  for (const auto& [slices, partitions] :
       {std::pair{"2", "2"}, {"36", "1"}, {"37", "2"}, {"80", "2"}, {"36", "3"}, {"80", "8"}}) {
    const GpuConfig gpu = load_gpu("h100", {{"l2.slices", slices}, {"l2.partitions", partitions}});
    const SliceMap map(gpu.l2, kGeometry);
    for (const uint64_t stride : {1, 64, 80}) {
      std::vector<int> counts(gpu.l2.slices);
      for (uint64_t index = 0; index < 1000 * counts.size(); ++index)
        ++counts[map.place(index * stride, map.home(index * stride)).slice];
      EXPECT_LT(std::ranges::max(counts), 1250) << slices << " slices, stride " << stride;
    }
  }
}

/// One channel that moves a sector in 1 ns, and does not refresh.
constexpr DramConfig kChannel{.bus_bits = 32,
                              .data_rate_gbps = 8,
                              .channel_bits = 32,
                              .banks = 4,
                              .bank_groups = 1,
                              .queue_depth = 8,
                              .write_batch = 2,
                              .activate_ns = 10,
                              .precharge_ns = 20,
                              .read_ns = 5,
                              .row_cycle_ns = 0,
                              .turnaround_ns = 7,
                              .refresh_interval_ns = 1e6};

/// The token of each transfer and the time in ns at which it is done.
std::vector<std::pair<uint32_t, double>> serve_all(const std::vector<DramRequest>& requests) {
  DramChannel channel(kChannel, 32, 0);
  for (const DramRequest& request : requests) channel.enqueue(request);
  std::vector<std::pair<uint32_t, double>> done;
  while (channel.next_decision() != kNever) {
    if (const auto transfer = channel.serve(channel.next_decision()))
      done.emplace_back(transfer->request.token, to_ns(transfer->done));
  }
  return done;
}

using Done = std::vector<std::pair<uint32_t, double>>;

TEST(DramChannel, ARowHitOvertakesAnOlderRowMiss) {
  EXPECT_EQ(serve_all({{.row = 1, .token = 1, .sectors = 4},
                       {.row = 2, .token = 2, .sectors = 4},
                       {.row = 1, .token = 3, .sectors = 4}}),
            (Done{{1, 10 + 4 + 5}, {3, 10 + 8 + 5}, {2, 10 + 8 + 20 + 10 + 4 + 5}}));
}

TEST(DramChannel, BanksOpenTheirRowsInParallel) {
  EXPECT_EQ(serve_all({{.token = 1, .bank = 0, .sectors = 1}, {.token = 2, .bank = 1, .sectors = 1}}),
            (Done{{1, 16}, {2, 17}}));
}

TEST(DramChannel, WritesWaitForABatchAndTurnTheBusRound) {
  const DramRequest read{.token = 1, .sectors = 1};
  const DramRequest write{.token = 2, .sectors = 1, .write = true};
  EXPECT_EQ(serve_all({write, read}), (Done{{1, 16}}));
  EXPECT_EQ(serve_all({write, write, read}), (Done{{1, 16}, {2, 16 + 7 + 1}, {2, 16 + 7 + 2}}));
}

}  // namespace
}  // namespace memwarp
