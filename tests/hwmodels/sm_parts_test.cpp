#include <gmock/gmock.h>

#include "hwmodels/sm/gpc.hpp"
#include "tests/hwmodels/neighbours.hpp"

namespace memwarp::test {
namespace {

/// Blocks of one warp, which loads two lines and exits.
struct TwoLineLoads : Surroundings {
  explicit TwoLineLoads(std::vector<Assignment> settings = {}) : Surroundings(std::move(settings)) {
    launch.block = {kWarpSize};
    launch.code = {.instructions = {{.op = OpClass::kLoad, .outputs = {0}, .memory = {.bytes = 8}}},
                   .runs = {{0, 1}},
                   .register_names = 1};
    schedule = make_schedule(launch.code, config);
    counter.begin_launch(launch.code);
  }

  Answer block(uint32_t block_slot, uint32_t address, uint16_t sm = 0) {
    ResidentBlock& block = blocks.emplace_back(ResidentBlock{.block_slot = block_slot});
    block.trace.add_warp(
        {}, std::array{0U, kAllLanes, kAllLanes, stream::Access{.stride = 8}.header(), address, 0U});
    return {.block = &block, .sm = sm, .kind = Answer::Kind::kBlock};
  }

  Schedule schedule;
  AccessCounter counter{config, counts};
  WarpTimes warp_times = WarpTimes(2);
  std::deque<ResidentBlock> blocks;
  Neighbour<BlockEnd> dispatcher;
  Neighbour<Signal> signal_board;
};

TEST(Sm, StallsAWarpWhileItHasTooManyReadsOpenAndEndsItsBlockWhenTheDataHasCome) {
  TwoLineLoads kernel({{"l1.max_reads_in_flight", "2"}, {"l1.latency_cycles", "30"}});
  TimeQueue<Request> memory;
  Sm sm(kernel.config, {}, 0,
        {{&memory, &kernel.counter}, &kernel.dispatcher, &kernel.signal_board, &kernel.warp_times});
  const auto sms = static_cast<uint32_t>(kernel.config.sm.count);
  sm.begin_launch({&kernel.launch, &kernel.schedule, 0, 2 * sms});
  sm.receive(kernel.block(0, 0));
  sm.receive(kernel.block(sms, 1024));
  // Runs to then, and answers all requests at that time.
  const auto serve = [&](double ns) {
    std::vector<uint64_t> lines;
    EXPECT_EQ(sm.advance(from_ns(ns)), kNever);
    memory.pop_until(tick_of(from_ns(ns)), [&](const Request& request) {
      lines.push_back(request.line);
      sm.receive({.time = from_ns(ns), .tag = request.tag});
    });
    return lines;
  };
  EXPECT_THAT(serve(500), testing::ElementsAre(0, 1));
  EXPECT_EQ(sm.waits_for(), "memory");
  EXPECT_THAT(serve(1000), testing::ElementsAre(8, 9));
  EXPECT_THAT(serve(1500), testing::IsEmpty());
  EXPECT_EQ(sm.waits_for(), "");

  const std::vector<BlockEnd> ends = kernel.dispatcher.take();
  ASSERT_EQ(ends.size(), 2);
  EXPECT_NEAR(to_ns(ends[0].time), 530, 1);
  EXPECT_NEAR(to_ns(ends[1].time), 1030, 1);
  EXPECT_NEAR(to_ns(kernel.warp_times[0][WarpState::kLongScoreboard]), 1560, 10);
}

TEST(Gpc, SendsItsSmsRequestsOverOneLinkToItsOwnPartition) {
  TwoLineLoads kernel({{"crossbar.gpc_bytes_per_cycle", "1"}, {"crossbar.latency_cycles", "100"}});
  Neighbour<Request> slices;
  Gpc gpc(kernel.config, {}, 1, SliceMap(kernel.config.l2, kernel.config.geometry()),
          {&slices, &kernel.dispatcher, &kernel.signal_board, &kernel.counter, &kernel.warp_times});
  gpc.begin_launch(kernel.config,
                   {&kernel.launch, &kernel.schedule, 0, static_cast<uint32_t>(kernel.config.sm.count)});
  gpc.receive(kernel.block(1, 0, 0));
  gpc.receive(kernel.block(1 + kernel.config.crossbar.gpcs, 4096, 1));
  EXPECT_EQ(gpc.advance(from_ns(1000)), time_of(kNoTick));
  const std::vector<Request> requests = slices.take();
  ASSERT_EQ(requests.size(), 4);
  for (int sent = 0; const Request& request : requests) {
    EXPECT_EQ(to_ns(request.time), 100 + 8 * sent++);
    EXPECT_EQ(std::pair(request.target % 2, int{request.source}), std::pair(1, 1));
  }
}

TEST(Dispatcher, HandsOutBlocksAtItsRateAndRemembersASlotThatGotNone) {
  struct AllButTheFirst : BlockSupply {
    std::optional<ResidentBlock> next(Time /*now*/, uint32_t /*block_slot*/) override {
      return asked++ == 0 ? std::nullopt : std::optional(ResidentBlock{});
    }
    int asked = 0;
  } supply;
  const Surroundings around(
      {{"launch.block_interval_ns", "3"}, {"launch.block_latency_cycles", "100"}, {"crossbar.gpcs", "4"}});
  Neighbour<Answer> gpcs;
  Dispatcher dispatcher(around.config, gpcs);
  dispatcher.begin_launch(supply, 8);
  dispatcher.receive({0, 2});
  dispatcher.receive({from_ns(10), 7});
  std::vector<std::tuple<double, int, int, uint64_t>> sent;
  for (const Answer& answer : gpcs.take())
    sent.emplace_back(to_ns(answer.time), answer.target, answer.sm, answer.block->number);
  EXPECT_EQ(sent, (decltype(sent){{110, 3, 1, 0}, {113, 2, 0, 1}}));
}

TEST(SignalBoard, WakesAWarpOnceItsOwnClusterHasSignalledOftenEnough) {
  std::vector<std::pair<uint32_t, Time>> woken;
  SignalBoard board([&](const Answer& wake) { woken.emplace_back(wake.tag, wake.time); });
  board.begin_launch(2);
  board.receive({1, Signal::Kind::kAwait, 0, {5, 2}, 0, {.tag = 70}});
  for (const uint64_t block : {0, 2, 1})
    board.receive({2, Signal::Kind::kSignal, block, {5}, static_cast<Time>(10 + block)});
  board.receive({20, Signal::Kind::kAwait, 3, {5, 1}, 0, {.tag = 71}});
  EXPECT_EQ(woken, (decltype(woken){{70, 11}, {71, 20}}));
}

}  // namespace
}  // namespace memwarp::test
