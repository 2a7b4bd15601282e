#include <gmock/gmock.h>

#include "hwmodels/dram/controller.hpp"
#include "hwmodels/interconnect/bridge.hpp"
#include "hwmodels/l2/l2_slice.hpp"
#include "hwmodels/l3/l3_bank.hpp"
#include "tests/hwmodels/neighbours.hpp"

namespace memwarp::test {
namespace {

using testing::IsEmpty;
using Kind = Request::Kind;

/// Slice 0 of two partitions with one slice each. It takes 20 ns, and GPC 0 lies 50 ns away.
struct SliceAlone : Surroundings {
  static constexpr uint64_t kFarLine = 32;

  explicit SliceAlone(const char* write_handling = "write_back")
      : Surroundings({{"l2.slices", "2"},
                      {"l2.size", "64KiB"},
                      {"l2.partition_mask", "4096"},
                      {"l2.latency_cycles", "20"},
                      {"l2.fetch_bytes", "64"},
                      {"l2.write_handling", write_handling}}) {
    slice.begin_launch({&l2, &protocol});
  }

  void ask(double ns, Request request) {
    request.time = from_ns(ns);
    l2.map().address(request, 0);
    slice.receive(request);
  }
  void fill(double ns, const Request& fetch) {
    slice.receive({.time = from_ns(ns), .tag = fetch.tag, .kind = Kind::kFill});
  }

  Neighbour<Answer> gpcs;
  Neighbour<Request> bridge;
  Neighbour<Request> channels;
  std::vector<Backlog> backlogs = std::vector<Backlog>(config.dram.channels());
  L2Cache l2{config.l2, config.geometry()};
  L2Protocol protocol{config.l2, config.geometry(), {}, l2.capacity_lines()};
  L2Slice slice{config,
                0,
                {from_ns(50)},
                {config.dram, config.line_bytes},
                {&gpcs, &bridge, {&channels, backlogs}, &counts}};
};

TEST(L2Slice, MergesTwoMissesAndAnswersBothWhenTheFillComes) {
  SliceAlone alone;
  alone.ask(0, {.sectors = 0b01, .tag = 7});
  alone.ask(5, {.sectors = 0b10, .tag = 8});
  const std::vector<Request> fetches = alone.channels.take();
  ASSERT_EQ(fetches.size(), 1);
  EXPECT_EQ(fetches[0].payload_bytes, 64);
  EXPECT_THAT(alone.gpcs.take(), IsEmpty());

  alone.fill(300, fetches[0]);
  alone.ask(400, {.sectors = 0b11, .tag = 9});
  std::vector<std::tuple<double, uint32_t, int>> answers;
  for (const Answer& answer : alone.gpcs.take())
    answers.emplace_back(to_ns(answer.time), answer.tag, answer.payload_bytes);
  EXPECT_EQ(answers, (decltype(answers){{350, 7, 32}, {350, 8, 32}, {470, 9, 64}}));
}

TEST(L2Slice, AsksAFarLinesHomeAndKeepsACopyUntilAnAtomicPasses) {
  SliceAlone alone;
  const Request read{.line = SliceAlone::kFarLine, .sectors = 1, .tag = 7};
  alone.ask(0, read);
  const Request fetch = alone.bridge.take().at(0);
  EXPECT_EQ(std::tuple(fetch.kind, fetch.target, fetch.source, fetch.at_home),
            std::tuple(Kind::kFetch, 1, 0, true));
  alone.fill(300, fetch);
  alone.ask(400, read);
  EXPECT_EQ(alone.gpcs.take().size(), 2);

  alone.ask(500, {.line = read.line, .sectors = 1, .kind = Kind::kAtomic});
  EXPECT_EQ(alone.bridge.take().at(0).kind, Kind::kAtomic);
  alone.ask(600, read);
  EXPECT_EQ(alone.bridge.take().at(0).kind, Kind::kFetch);
  EXPECT_THAT(alone.channels.take(), IsEmpty());
}

TEST(L2Slice, HoldsAWriteWhileTheChannelHasNoRoomForWhatItPushesOut) {
  SliceAlone alone("write_through");
  std::ranges::fill(alone.backlogs, Backlog{.write_time_per_byte = from_ns(10)});
  alone.ask(0, {.sectors = 1, .complete = 1, .kind = Kind::kWrite});
  EXPECT_EQ(to_ns(alone.gpcs.take().at(0).time), 320 + 50);
}

TEST(L2Slice, HandlesAPartialWriteAsItsPolicySays) {
  const ByteMask bytes(0xf);
  // DRAM's reads and writes, acknowledgements, and sectors that are left dirty.
  using Outcome = std::tuple<int, int, int, int>;
  const auto outcome = [&](const char* policy) {
    SliceAlone alone(policy);
    alone.ask(0, {.bytes = &bytes, .sectors = 1, .kind = Kind::kWrite});
    const std::vector<Request> sent = alone.channels.take();
    return Outcome(std::ranges::count(sent, Kind::kFetch, &Request::kind),
                   std::ranges::count(sent, Kind::kWrite, &Request::kind), alone.gpcs.take().size(),
                   alone.l2.dirty_sectors());
  };
  EXPECT_EQ(outcome("write_back"), Outcome(0, 0, 1, 1));
  EXPECT_EQ(outcome("fetch_on_write"), Outcome(1, 0, 0, 1));
  EXPECT_EQ(outcome("write_through"), Outcome(1, 1, 1, 0));
  EXPECT_EQ(outcome("write_around"), Outcome(1, 1, 1, 0));
}

TEST(L2Slice, CountsAPrefetchAsUsefulOnceAndDropsItUnderLoad) {
  SliceAlone alone;
  alone.ask(0, {.sectors = 0b1111, .kind = Kind::kPrefetch});
  alone.fill(300, alone.channels.take().at(0));
  EXPECT_THAT(alone.gpcs.take(), IsEmpty());
  for (const double ns : {400, 500}) alone.ask(ns, {.sectors = 0b0111, .tag = 7});
  std::ranges::fill(alone.backlogs, Backlog{.read_time_per_byte = 1});
  alone.ask(600, {.line = 1, .sectors = 0b1111, .kind = Kind::kPrefetch});
  EXPECT_THAT(alone.channels.take(), IsEmpty());
  EXPECT_EQ(alone.counts[0][Counter::kPrefetchedSectors], 4);
  EXPECT_EQ(alone.counts[0][Counter::kUsefulPrefetchSectors], 3);
}

TEST(Bridge, QueuesWhatGoesToOnePartitionOnly) {
  Neighbour<Request> slices;
  Bridge bridge({.bridge_latency_cycles = 100, .bridge_bytes_per_cycle = 4}, 3, Clock(1000), slices);
  for (const uint16_t slice : {1, 2, 4}) bridge.receive({.target = slice, .payload_bytes = 128});
  std::vector<double> arrivals;
  for (const Request& request : slices.take()) arrivals.push_back(to_ns(request.time));
  EXPECT_EQ(arrivals, (std::vector<double>{100, 100, 132}));
}

TEST(DramController, FillsWhoAskedAndPostsItsBacklog) {
  Surroundings around;
  const DramConfig& dram = around.config.dram;
  Neighbour<Request> caches;
  Backlog backlog;
  DramController controller(dram, around.config.geometry(), 0, from_ns(100),
                            {&caches, &backlog, &around.counts});
  const auto fetches = static_cast<uint32_t>(4 * dram.queue_depth);
  for (uint32_t index = 0; index < fetches; ++index)
    controller.receive(
        {.index = index, .tag = index + 1, .source = 5, .payload_bytes = 128, .kind = Kind::kFetch});
  controller.advance(1);
  EXPECT_GT(backlog.read_time_per_byte, 0);

  EXPECT_EQ(controller.advance(from_ns(1e5)), kNever);
  EXPECT_EQ(backlog, Backlog{});
  const std::vector<Request> fills = caches.take();
  ASSERT_EQ(fills.size(), fetches);
  EXPECT_EQ(std::pair(fills[0].tag, fills[0].target), (std::pair<uint32_t, uint16_t>(1, 5)));
  const double line_ns = 128 * dram.channels() / dram.peak_gb_per_s();
  EXPECT_NEAR(to_ns(fills[0].time), dram.activate_ns + line_ns + dram.read_ns + 100, 0.01);
  EXPECT_GE(to_ns(fills.back().time), fetches * line_ns + 100);
}

TEST(L3Bank, FetchesWhatItLacksAndKeepsWhatL2WritesBack) {
  Surroundings around;
  const GpuConfig& config = around.config;
  Neighbour<Request> slices;
  Neighbour<Request> dram;
  std::array<Backlog, 2> backlogs;
  WriteBackCache contents(TagArray(1, 1), config.geometry());
  L3Bank bank(config.l3, config.geometry(), config.l2_clock(), contents, {config.dram, config.line_bytes},
              from_ns(60), {&slices, &dram, backlogs.data(), &backlogs[1], &around.counts});
  bank.receive({.line = 1, .sectors = 0b01, .payload_bytes = 32, .kind = Kind::kWrite});
  bank.receive(
      {.time = from_ns(10), .line = 1, .sectors = 0b01, .tag = 7, .payload_bytes = 32, .kind = Kind::kFetch});
  EXPECT_THAT(dram.take(), IsEmpty());
  EXPECT_EQ(to_ns(slices.take().at(0).time), 70);

  bank.receive(
      {.time = from_ns(20), .line = 2, .sectors = 0b11, .tag = 8, .payload_bytes = 64, .kind = Kind::kFetch});
  const std::vector<Request> below = dram.take();
  ASSERT_EQ(below.size(), 2);
  EXPECT_EQ(std::tuple(below[0].kind, below[0].payload_bytes, below[1].payload_bytes),
            std::tuple(Kind::kWrite, 32, 64));
  bank.receive({.time = from_ns(300), .tag = below[1].tag, .kind = Kind::kFill});
  EXPECT_EQ(slices.take().at(0).tag, 8);
}

}  // namespace
}  // namespace memwarp::test
