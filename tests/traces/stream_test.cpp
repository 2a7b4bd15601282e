#include <random>

#include "tests/support/support.hpp"
#include "traces/stream/stream_reader.hpp"
#include "traces/stream/stream_writer.hpp"

namespace memwarp::test {
namespace {

struct Written {
  Space space;
  LaneMask lanes;
  LaneAddresses addresses;
};

Written random_warp_access(std::mt19937_64& random) {
  Written access{static_cast<Space>(random() % 4),
                 random() % 2 == 0 ? kAllLanes : static_cast<LaneMask>(random() & (random() >> 1)),
                 {}};
  const uint64_t base = random() >> 16;
  const int64_t stride = static_cast<int64_t>(random()) >> (32 + random() % 32);
  const uint64_t scatter = low_bits(std::array{0, 0, 16, 31, 32, 33, 56}[random() % 7]);
  for (int lane = 0; lane < kWarpSize; ++lane)
    access.addresses[lane] = base + stride * lane + (random() & scatter);
  return access;
}

TEST(Stream, AnyAddressesComeBackFromMemoryAndFromTheSpillFile) {
  for (const uint64_t budget : {ChunkStore::kDefaultBudgetBytes, uint64_t{5000}}) {
    std::mt19937_64 random(budget);
    StreamWriter writer(std::make_shared<ChunkStore>(budget));
    std::vector<Written> written;
    for (uint32_t run = 0; run < 2000; ++run) {
      const Written& access = written.emplace_back(random_warp_access(random));
      writer.begin_run(run, access.lanes);
      writer.add_access(access.space, access.lanes, access.addresses);
    }
    BlockTrace block;
    writer.finish(block);
    EXPECT_GT(block.warps[0].chunks.size(), 10);

    StreamReader reader;
    reader.open(block, 0);
    for (uint32_t run = 0; run < written.size(); ++run) {
      ASSERT_TRUE(reader.has_item());
      ASSERT_EQ(reader.run().run, run);
      const stream::Access access = reader.access();
      ASSERT_EQ(access.space, written[run].space);
      ASSERT_EQ(access.lanes, written[run].lanes);
      for_each_bit(access.lanes,
                   [&](int lane) { ASSERT_EQ(access.address(lane), written[run].addresses[lane]); });
    }
    EXPECT_FALSE(reader.has_item());
  }
}

TEST(Stream, ARunsAccessesComeBackInTheOrderAskedFor) {
  std::mt19937_64 random(1);
  StreamWriter writer(std::make_shared<ChunkStore>(ChunkStore::kDefaultBudgetBytes));
  std::vector<Written> written;
  const auto add_access = [&](bool continues) {
    Written& access = written.emplace_back(random_warp_access(random));
    access.space = Space::kGlobal;
    writer.add_access(access.space, access.lanes, access.addresses, continues);
  };
  writer.begin_run(0, kAllLanes);
  add_access(false);
  const StreamWriter::Mark mark = writer.mark();
  for (const bool continues : {false, true, false, false}) add_access(continues);
  writer.reorder_accesses(mark, std::vector<uint32_t>{2, 1, 0});
  add_access(false);
  BlockTrace block;
  writer.finish(block);

  StreamReader reader;
  reader.open(block, 0);
  ASSERT_TRUE(reader.has_item());
  reader.run();
  for (const size_t index : {0, 4, 2, 3, 1, 5}) {
    const stream::Access access = reader.access();
    ASSERT_EQ(access.lanes, written[index].lanes);
    EXPECT_EQ(access.continues, index == 2);
    for_each_bit(access.lanes,
                 [&](int lane) { ASSERT_EQ(access.address(lane), written[index].addresses[lane]); });
  }
  EXPECT_FALSE(reader.has_item());
}

}  // namespace
}  // namespace memwarp::test
