#pragma once

#include "common/pool.hpp"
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
      outcome.fill = line.fills = fills_.add({&line, outcome.fetch, line.fills, kNoItem});
      line.present |= outcome.fetch;
    }
    for (PoolId id = line.fills; id != kNoItem; id = fills_[id].next) {
      if ((fills_[id].sectors & sectors) == 0) continue;
      fills_[id].readers = readers_.add({reader, fills_[id].readers});
      ++outcome.waits;
    }
    return outcome;
  }

  /// A read that goes past the cache.
  ReadOutcome bypass(SectorMask sectors, uint32_t reader) {
    const PoolId fill = fills_.add({nullptr, sectors, kNoItem, readers_.add({reader, kNoItem})});
    return {.fetch = sectors, .fill = fill, .waits = 1};
  }

  /// Ends a fill and calls `notify` with each of its readers.
  template <class Notify>
  void complete(PoolId id, Notify&& notify) {
    const Fill fill = fills_[id];
    fills_.remove(id);
    if (fill.line != nullptr) {
      // The fill is not in the list if its line was evicted meanwhile.
      PoolId* link = &fill.line->fills;
      while (*link != kNoItem && *link != id) link = &fills_[*link].next;
      if (*link == id) *link = fill.next;
    }
    for (PoolId entry = fill.readers; entry != kNoItem;) {
      const Reader reader = readers_[entry];
      readers_.remove(entry);
      entry = reader.next;
      notify(reader.id);
    }
  }

 private:
  struct Fill {
    CacheLine* line;
    SectorMask sectors;
    PoolId next;
    PoolId readers;
  };
  struct Reader {
    uint32_t id;
    PoolId next;
  };

  Pool<Fill> fills_;
  Pool<Reader> readers_;
};

}  // namespace memwarp
