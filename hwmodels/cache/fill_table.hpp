#pragma once

#include <array>

#include "common/pool.hpp"
#include "common/prefetch.hpp"
#include "hwmodels/cache/tag_array.hpp"

namespace memwarp {

/// What a read found in a cache.
struct ReadOutcome {
  SectorMask hits = 0;    ///< Requested sectors that were present or already on their way.
  SectorMask fetch = 0;   ///< Sectors that the caller must now get from the next level.
  PoolId fill = kNoItem;  ///< The fill to complete when they arrive.
  int waits = 0;          ///< How many fills will name the reader when they complete.
};

/// The fetches that a cache has under way and the readers that wait for each. This is what merges misses.
class FillTable {
 public:
  /// Reads `sectors` of a line for `reader`. On a miss the absent ones among `fetch_with_miss` are fetched
  /// too.
  ReadOutcome read(CacheLine& line, SectorMask sectors, SectorMask fetch_with_miss, uint32_t reader) {
    ReadOutcome outcome{.hits = sectors & line.present};
    if (outcome.hits != sectors) {
      outcome.fetch = (sectors | fetch_with_miss) & ~line.present;
      outcome.fill = line.fills = fills_.add({&line, outcome.fetch, line.fills, kNoItem, kNoReader});
      line.present |= outcome.fetch;
    }
    for (PoolId id = line.fills; id != kNoItem; id = fills_[id].next) {
      if ((fills_[id].sectors & sectors) == 0) continue;
      add_reader(fills_[id], reader);
      ++outcome.waits;
    }
    return outcome;
  }

  /// A read that goes past the cache.
  ReadOutcome bypass(SectorMask sectors, uint32_t reader) {
    const PoolId fill = fills_.add({nullptr, sectors, kNoItem, kNoItem, reader});
    return {.fetch = sectors, .fill = fill, .waits = 1};
  }

  /// Ends a fill and calls `notify` with each of its readers. `prefetch_reader` hears of most a little
  /// earlier.
  template <class Notify, class Prefetch = void (*)(uint32_t)>
  void complete(PoolId id, Notify&& notify, Prefetch prefetch_reader = [](uint32_t) {}) {
    const Fill fill = fills_[id];
    fills_.remove(id);
    if (fill.line != nullptr) {
      // The fill is not in the list if its line was evicted meanwhile.
      PoolId* link = &fill.line->fills;
      while (*link != kNoItem && *link != id) link = &fills_[*link].next;
      if (*link == id) *link = fill.next;
    }
    if (fill.first_reader != kNoReader) notify(fill.first_reader);
    for (PoolId entry = fill.readers; entry != kNoItem;) {
      const Readers group = readers_[entry];
      readers_.remove(entry);
      entry = group.next;
      prefetch_address(&readers_[entry]);
      for (uint32_t index = 0; index < group.count; ++index) prefetch_reader(group.ids[index]);
      for (uint32_t index = 0; index < group.count; ++index) notify(group.ids[index]);
    }
  }

  /// For the host's cache: asks for what complete() will touch first, and then for what that leads to.
  void prefetch(PoolId id) const { prefetch_address(&fills_[id]); }
  uint32_t prefetch_line(PoolId id) const {
    prefetch_address(fills_[id].line);
    prefetch_address(&readers_[fills_[id].readers]);
    return fills_[id].first_reader;
  }

 private:
  static constexpr uint32_t kNoReader = ~uint32_t{0};

  struct alignas(32) Fill {
    CacheLine* line;
    SectorMask sectors;
    PoolId next;
    PoolId readers;  ///< Those after the first.
    uint32_t first_reader;
  };
  /// Readers are listed in groups, for a popular line has hundreds and each link is a miss on the host.
  struct alignas(64) Readers {
    std::array<uint32_t, 14> ids;
    uint32_t count;
    PoolId next;
  };

  void add_reader(Fill& fill, uint32_t reader) {
    if (fill.first_reader == kNoReader) {
      fill.first_reader = reader;
    } else if (Readers& group = readers_[fill.readers];
               fill.readers != kNoItem && group.count < group.ids.size()) {
      group.ids[group.count++] = reader;
    } else {
      fill.readers = readers_.add({{reader}, 1, fill.readers});
    }
  }

  Pool<Fill> fills_;
  Pool<Readers> readers_;
};

}  // namespace memwarp
