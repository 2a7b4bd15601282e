#include <gtest/gtest.h>
#include <algorithm>
#include <array>
#include <cstdint>
#include <list>
#include <map>
#include <random>
#include <set>
#include <utility>
#include <vector>
#include "hwmodels/config/loader.hpp"
#include "hwmodels/l1/banks.hpp"
#include "hwmodels/l1/coalescer.hpp"
#include "hwmodels/l2/l2_cache.hpp"

namespace memwarp::test {
namespace {

// The tuned parts against models that are as plain as they can be.

WarpAccess random_access(std::mt19937& random, uint8_t bytes) {
  WarpAccess access{static_cast<LaneMask>(random() % 3 == 0 ? kAllLanes : random() | 1), bytes};
  const uint64_t range = 1 + (random() >> (12 + random() % 20));
  for (uint64_t lane = 0; lane < kWarpSize; ++lane)
    access.address[lane] = (range % 2 == 0 ? random() % range : lane * (range % 67)) * bytes;
  return access;
}

TEST(ReferenceModels, TheCoalescerAgreesWithASetOfBytes) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    const LineGeometry geometry{64 << random() % 3, 16 << random() % 3};
    const WarpAccess access = random_access(random, 1 << random() % 5);
    std::map<uint64_t, std::set<uint64_t>> bytes_by_sector;
    for_each_bit(access.lanes, [&](int lane) {
      for (uint64_t byte = access.address[lane]; byte < access.address[lane] + access.bytes; ++byte)
        bytes_by_sector[byte / geometry.sector_bytes].insert(byte);
    });
    std::map<uint64_t, std::pair<SectorMask, SectorMask>> expected;
    for (const auto& [sector, bytes] : bytes_by_sector) {
      auto& [touched, complete] = expected[sector / geometry.sectors_per_line()];
      touched |= 1U << sector % geometry.sectors_per_line();
      if (std::ssize(bytes) == geometry.sector_bytes) complete |= 1U << sector % geometry.sectors_per_line();
    }
    CoalescedAccess result;
    coalesce(access, geometry, result);
    ASSERT_EQ(result.lines().size(), expected.size());
    for (const LineAccess& line : result.lines())
      ASSERT_EQ(std::pair(line.sectors, line.complete), expected[line.line]);
  }
}

TEST(ReferenceModels, TheBanksAgreeWithSetsOfWords) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 1000; ++trial) {
    const int banks = std::array{16, 32, 33}[random() % 3];
    const WarpAccess access = random_access(random, 1 << random() % 3);
    std::vector<std::set<uint64_t>> words(banks);
    for_each_bit(access.lanes,
                 [&](int lane) { words[access.address[lane] / 4 % banks].insert(access.address[lane] / 4); });
    ASSERT_EQ(bank_cost(access, {banks}).wavefronts,
              std::ranges::max(words, {}, &std::set<uint64_t>::size).size());
  }
}

/// One set of a sectored write-back cache, the latest line first.
class PlainSet {
 public:
  struct Line {
    uint64_t line = 0;
    SectorMask present = 0;
    SectorMask dirty = 0;
  };

  Line& use(uint64_t line, size_t ways, Line& evicted) {
    const auto found = std::ranges::find(lines_, line, &Line::line);
    if (found != lines_.end()) {
      lines_.splice(lines_.begin(), lines_, found);
    } else {
      lines_.push_front({line});
    }
    if (lines_.size() > ways) {
      evicted = lines_.back();
      lines_.pop_back();
    }
    return lines_.front();
  }

 private:
  std::list<Line> lines_;
};

void compare_l2(int ways) {
  constexpr uint64_t kSets = 5;
  const GpuConfig config = load_gpu("rtx4090", {{"l2.slices", "1"}, {"l2.fetch_bytes", "32"}});
  L2Config small = config.l2;
  small.ways = ways;
  small.size = kSets * ways * config.line_bytes;
  L2Cache cache(small, config.geometry());
  std::array<PlainSet, kSets> sets;
  std::mt19937 random(ways);
  for (int step = 0; step < 20000; ++step) {
    const uint64_t line = random() % (kSets * ways) + (uint64_t{random() % 2} << 31) * kSets;
    const L2Access access{
        {0, line % kSets}, line, static_cast<SectorMask>(1 + random() % 15), Retention::kNormal};
    PlainSet::Line evicted;
    PlainSet::Line& plain = sets[line % kSets].use(line, ways, evicted);
    Writeback writeback;
    if (random() % 3 == 0) {
      writeback = cache.write(access, access.sectors, nullptr, 0);
      plain.dirty |= access.sectors;
    } else {
      const L2Cache::Read read = cache.read(access, 0, 1);
      ASSERT_EQ(std::pair(read.outcome.hits, read.outcome.fetch),
                std::pair(access.sectors & plain.present, access.sectors & ~plain.present));
      if (read.outcome.fetch != 0) cache.fills().complete(read.outcome.fill, [](uint32_t) {});
      writeback = read.writeback;
    }
    plain.present |= access.sectors;
    ASSERT_EQ(std::pair(writeback.sectors, writeback.line),
              std::pair(evicted.dirty, evicted.dirty == 0 ? 0 : evicted.line));
  }
}

TEST(ReferenceModels, L2AndItsTagsAgreeWithListsInOrderOfUse) {
  for (const int ways : {1, 3, 16, 20, 32}) compare_l2(ways);
}

}  // namespace

}  // namespace memwarp::test
