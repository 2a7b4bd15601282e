#include <gtest/gtest.h>

#include "hwmodels/l1/banks.hpp"
#include "hwmodels/l1/l1_cache.hpp"
#include "hwmodels/sm/mio.hpp"

namespace memwarp {
namespace {

WarpAccess strided(int bytes, uint64_t stride, uint64_t base = 0, LaneMask lanes = kAllLanes) {
  WarpAccess access{lanes, bytes};
  for (int lane = 0; lane < kWarpSize; ++lane) access.address[lane] = base + stride * lane;
  return access;
}

TEST(Coalescer, CountsLinesAndSectors) {
  struct Case {
    WarpAccess access;
    LineGeometry geometry;
    int lines;
    int sectors;
    int complete;
  };
  for (const Case& test :
       {Case{strided(4, 4), {128, 32}, 1, 4, 4}, Case{strided(4, 4, 4), {128, 32}, 2, 5, 3},
        Case{strided(4, 0), {128, 32}, 1, 1, 0}, Case{strided(4, 8), {128, 32}, 2, 8, 0},
        Case{strided(8, 24), {128, 32}, 6, 24, 0}, Case{strided(1, 128), {128, 32}, 32, 32, 0},
        Case{strided(16, 16, 0, 0x3), {128, 32}, 1, 1, 1}, Case{strided(16, 16), {256, 64}, 2, 8, 8}}) {
    CoalescedAccess result;
    coalesce(test.access, test.geometry, result);
    int sectors = 0;
    int complete = 0;
    for (const LineAccess& line : result.lines()) {
      sectors += count_sectors(line.sectors);
      complete += count_sectors(line.complete);
    }
    EXPECT_EQ(std::tuple(result.line_count, sectors, complete),
              std::tuple(test.lines, test.sectors, test.complete));
  }
}

TEST(Banks, CountWavefrontsAndConflicts) {
  struct Case {
    WarpAccess access;
    int banks;
    int wavefronts;
    int conflicts;
  };
  for (const Case& test :
       {Case{strided(4, 4), 32, 1, 0}, Case{strided(4, 0), 32, 1, 0}, Case{strided(4, 8), 32, 2, 1},
        Case{strided(4, 128), 32, 32, 31}, Case{strided(4, 132), 32, 1, 0}, Case{strided(1, 1), 32, 1, 0},
        Case{strided(8, 8), 32, 2, 0}, Case{strided(16, 16), 32, 4, 0}, Case{strided(16, 32), 32, 8, 4},
        Case{strided(4, 4), 16, 2, 1}, Case{strided(4, 128), 33, 1, 0}}) {
    const BankCost cost = bank_cost(test.access, {test.banks});
    EXPECT_EQ(std::pair(cost.wavefronts, cost.conflicts), std::pair(test.wavefronts, test.conflicts));
  }
  const auto wavefronts = [](WarpAccess access, SameWord same_word) {
    access.same_word = same_word;
    return bank_cost(access, {32}).wavefronts;
  };
  EXPECT_EQ(wavefronts(strided(4, 0), SameWord::kSerialised), 32);
  EXPECT_EQ(wavefronts(strided(16, 0), SameWord::kShared), 2);
  EXPECT_EQ(wavefronts(strided(16, 0), SameWord::kMerged), 4);
  EXPECT_EQ(bank_cost(strided(8, 8), {32, 8}).wavefronts, 1);
  EXPECT_EQ(bank_cost(strided(4, 8), {32, 8}).conflicts, 0);
  EXPECT_EQ(bank_cost(strided(4, 256), {32, 8}).wavefronts, 32);
}

TEST(L1Cache, KeepsWhatIsLoadedOrWhollyStoredAndDropsWhatAnAtomicChanges) {
  L1Cache cache({.size = 1024, .ways = 4}, {128, 32}, 0);
  const auto access = [&](OpClass op, SectorMask sectors, SectorMask complete = 0) {
    const Instruction instruction{.op = op};
    const L1Cache::Lookup lookup = cache.access(
        line_request(blank_request(instruction), 7, {0, sectors, complete, 1, 1}, 0), instruction);
    return std::pair(lookup.hits, lookup.onward);
  };
  EXPECT_EQ(access(OpClass::kLoad, 0b0001), std::pair(0b0000U, 0b0001U));
  EXPECT_EQ(access(OpClass::kStore, 0b0111, 0b0010), std::pair(0b0001U, 0b0111U));
  EXPECT_EQ(access(OpClass::kLoad, 0b0111), std::pair(0b0011U, 0b0100U));
  EXPECT_EQ(access(OpClass::kAtomic, 0b0001), std::pair(0b0000U, 0b0001U));
  EXPECT_EQ(access(OpClass::kLoad, 0b0011), std::pair(0b0010U, 0b0001U));
}

TEST(MshrTable, ASecondMissJoinsTheFillUnderWay) {
  MshrTable mshrs;
  CacheLine line{};
  const auto read = [&](SectorMask sectors, SectorMask fetch, uint32_t waiter) {
    ReadOutcome outcome{.fetch = fetch};
    mshrs.join(line, sectors, waiter, outcome);
    return outcome;
  };
  const PoolId first = read(0b0011, 0b0011, 100).fill;
  EXPECT_EQ(read(0b0110, 0b0100, 200).waits, 2);
  std::vector<uint32_t> waiters;
  mshrs.complete(first, [&](uint32_t waiter) { waiters.push_back(waiter); });
  EXPECT_EQ(waiters, (std::vector<uint32_t>{100, 200}));
  EXPECT_EQ(read(0b0001, 0, 300).waits, 0);
}

TEST(TagArray, EvictsTheOldestLineOfTheWeakestClass) {
  TagArray tags(3, 3);
  const auto evicted_by = [&](uint64_t line, Retention retention) {
    CacheLine evicted{};
    tags.use(line, line, retention, evicted).dirty = 1;
    return evicted.line;
  };
  evicted_by(1, Retention::kEvictLast);
  evicted_by(2, Retention::kNormal);
  evicted_by(3, Retention::kEvictFirst);
  EXPECT_EQ(evicted_by(4, Retention::kNormal), 3);
  EXPECT_EQ(evicted_by(5, Retention::kNormal), 2);
  EXPECT_NE(tags.find(1, 1), nullptr);
}

TEST(Mio, StallsAWarpOnlyOnceItsQueueIsFull) {
  const Clock clock(1000);
  Mio mio({.queue_depth = 2, .scheduler_cycles = 4, .shared_stage_cycles = 1}, 4, clock);
  for (const double started : {0, 10, 20}) {
    const Mio::Passage passage = mio.pass(0, 0, 10);
    EXPECT_EQ(std::pair(passage.queued, passage.started), std::pair(Time{0}, clock.cycles(started)));
  }
  EXPECT_EQ(mio.pass(0, 0, 10).queued, clock.cycles(10));
}

}  // namespace
}  // namespace memwarp
