#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "common/batch.hpp"
#include "common/pool.hpp"
#include "common/preload.hpp"
#include "common/zeroed_array.hpp"
#include "hwmodels/cache/replacement.hpp"
#include "hwmodels/cache/retention.hpp"
#include "hwmodels/geometry.hpp"
#include "hwmodels/interleave.hpp"

namespace memwarp {

struct CacheLine {
  uint64_t line;
  SectorMask present;     ///< Sectors that are here or on their way.
  SectorMask dirty;       ///< Sectors with bytes that the next level does not have.
  SectorMask prefetched;  ///< Sectors that a prefetcher asked for, and nobody else so far.
  PoolId fills;           ///< The fetches under way, as a list in an MshrTable.
  PoolId partial_bytes;   ///< The bytes written to sectors that are dirty but not present.
  uint32_t writer;        ///< Who dirtied the line last, for attribution.
};

/// What a line holds that the next level lacks.
enum class Dirt : uint8_t { kNone, kWholeSectors, kPartOfASector };

/// The tags of a set-associative, sectored cache.
class TagArray {
 public:
  /// Holds about `lines` lines: whole sets only, and at least one.
  TagArray(uint64_t lines, int ways, PolicyName replacement = "lru");

  /// An array with the same contents, which goes its own way.
  TagArray duplicate() const;
  /// Makes it as good as new.
  void clear();

  /// `index` chooses the set. It is the line's position among those that this array can be asked for.
  CacheLine* find(uint64_t index, uint64_t line);
  /// Finds the line or makes room for it, and marks it used. `evicted` is set only if a dirty line went.
  CacheLine& use(uint64_t index, uint64_t line, Retention retention, CacheLine& evicted);
  /// For an array whose lines differ in size. Sets that of a line that is there, and evicts another if the
  /// set then holds more than `set_sectors`.
  std::optional<CacheLine> resize(uint64_t index, uint64_t line, int sectors, int set_sectors);

  /// Notes it of one of the array's lines, for surplus().
  void set_dirt(const CacheLine& line, Dirt dirt) {
    const auto place = static_cast<uint32_t>(&line - lines_.data());
    const uint32_t way = place % ways_;
    groups_[size_t{place / ways_} * groups_per_set_ + way / kGroupWays].dirt[way % kGroupWays] =
        static_cast<uint8_t>(dirt);
  }
  /// If more than these shares of a set are dirty, or dirty in part of a sector, the one that the policy
  /// gives up. Otherwise null.
  CacheLine* surplus(uint64_t index, double dirty_share, double partial_share);

  /// Asks the host's cache for a set that is soon to be used.
  void preload_set(uint64_t index) const {
    const size_t set = sets_.place(index).bin;
    preload(&groups_[set * groups_per_set_]);
    preload(&states_[set * ways_]);
  }
  /// Then for the way that the line is likely to be in or to take.
  void preload_way(uint64_t index, uint64_t line) const;

  uint64_t capacity_lines() const { return uint64_t{sets_.bins()} * ways_; }
  uint32_t ways() const { return ways_; }
  uint64_t allocations() const { return allocations_; }
  /// What an empty way holds means nothing.
  std::span<const CacheLine> lines() const { return lines_.span(); }
  std::span<CacheLine> lines() { return lines_.span(); }

 private:
  static constexpr uint32_t kGroupWays = 16;
  static constexpr uint32_t kNoWay = ~uint32_t{0};

  /// What a search reads of 16 ways, which it compares all at once. All are zero for an empty way.
  struct alignas(64) Group {
    std::array<uint8_t, kGroupWays> fingerprints;  ///< A hash of the line's number.
    std::array<uint8_t, kGroupWays> ranks;         ///< From its retention. The lowest goes first.
    std::array<uint8_t, kGroupWays> dirt;
  };
  struct Set {
    Group* groups;
    uint32_t* states;
    CacheLine* lines;
    uint32_t ways;
    uint32_t group_count;
  };

  Set set_of(uint64_t index, uint32_t ways) const;
  static uint32_t find_way(const Set& set, uint64_t line);
  CacheLine& use(const Set& set, uint64_t line, Retention retention, CacheLine& evicted);
  CacheLine& use_any_ways(uint64_t index, uint64_t line, Retention retention, CacheLine& evicted);
  uint32_t make_room(const Set& set);
  uint32_t weakest_way(const Set& set);
  uint32_t weakest_of_mixed_ranks(Set set);
  /// Asks the policy to choose among `candidates_`.
  uint32_t choose_candidate(const Set& set);
  uint32_t ask_policy(std::span<uint32_t> states);

  uint32_t ways_;
  uint32_t groups_per_set_;
  Interleave sets_;
  ZeroedArray<Group> groups_;
  ZeroedArray<uint32_t> states_;
  ZeroedArray<CacheLine> lines_;
  std::unique_ptr<Replacement> replacement_;
  uint64_t allocations_ = 0;
  const ReplacementPolicy* policy_;
  std::vector<uint8_t> sizes_;  ///< In sectors. Empty until resize() is called.
  Batch<uint32_t> candidates_;
  Batch<uint32_t> candidate_states_;
};

}  // namespace memwarp
