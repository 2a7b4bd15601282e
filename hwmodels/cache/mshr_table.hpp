#pragma once

#include <array>

#include "common/pool.hpp"
#include "hwmodels/cache/tag_array.hpp"

namespace memwarp {

/// What a read found in a cache.
struct ReadOutcome {
  SectorMask hits = 0;        ///< Requested sectors that were present or already on their way.
  SectorMask fetch = 0;       ///< Sectors that the caller must now get from the next level.
  PoolId fill = kNoItem;      ///< The fill to complete when they arrive.
  int waits = 0;              ///< How many fills will name the waiter when they complete.
  SectorMask prefetched = 0;  ///< Of the hits, those that are the first use of a prefetch.
};

/// A cache's miss status holding registers: the fetches that it has under way, and who waits for each. This
/// is what merges misses.
class MshrTable {
 public:
  /// Follows a read of `sectors`, which gave `outcome`. Opens a fill for what that must fetch, and has
  /// `waiter` wait for each fill that brings any of its sectors.
  [[gnu::always_inline]] void join(CacheLine& line, SectorMask sectors, uint32_t waiter,
                                   ReadOutcome& outcome) {
    const PoolId earlier = line.fills;
    if (outcome.fetch != 0) {
      outcome.fill = line.fills = fills_.add({&line, outcome.fetch, earlier, waiter, kNoItem});
      outcome.waits = 1;
    }
    for (PoolId id = earlier; id != kNoItem; id = fills_[id].next) {
      if ((fills_[id].sectors & sectors) == 0) continue;
      add_waiter(fills_[id], waiter);
      ++outcome.waits;
    }
  }

  /// Opens a fill for a read that goes past the cache.
  PoolId bypass(uint32_t waiter) { return fills_.add({nullptr, 0, kNoItem, waiter, kNoItem}); }

  /// Ends a fill and calls `notify` with each of its waiters.
  template <class Notify>
  [[gnu::always_inline]] void complete(PoolId id, Notify&& notify) {
    const Fill fill = fills_[id];
    fills_.remove(id);
    if (fill.line != nullptr) {
      // The fill is not in the list if its line was evicted meanwhile.
      PoolId* link = &fill.line->fills;
      while (*link != id && *link != kNoItem) link = &fills_[*link].next;
      if (*link == id) *link = fill.next;
    }
    notify(fill.first_waiter);
    for (PoolId entry = fill.more_waiters; entry != kNoItem;) {
      const Waiters group = waiters_[entry];
      waiters_.remove(entry);
      entry = group.next;
      for (uint32_t index = 0; index < group.count; ++index) notify(group.ids[index]);
    }
  }

  /// For the host's cache, before complete(). From Lead::kNear on, calls `foresee_waiter` with the first.
  template <class Foresee>
  [[gnu::always_inline]] void foresee(PoolId id, Lead lead, Foresee foresee_waiter) const {
    const Fill& fill = fills_[id];
    if (lead == Lead::kFar) return preload(&fill);
    if (lead == Lead::kNear) preload(fill.line);
    if (lead == Lead::kNear && fill.more_waiters != kNoItem) preload(&waiters_[fill.more_waiters]);
    foresee_waiter(fill.first_waiter);
  }

 private:
  struct alignas(32) Fill {
    CacheLine* line;
    SectorMask sectors;
    PoolId next;  ///< Of the same line.
    uint32_t first_waiter;
    PoolId more_waiters;
  };
  /// They are listed in groups, for a popular line has hundreds and each link is a miss on the host.
  struct alignas(32) Waiters {
    std::array<uint32_t, 6> ids;
    uint32_t count;
    PoolId next;
  };

  void add_waiter(Fill& fill, uint32_t waiter) {
    if (fill.more_waiters == kNoItem || waiters_[fill.more_waiters].count == Waiters{}.ids.size())
      fill.more_waiters = waiters_.add({{}, 0, fill.more_waiters});
    Waiters& group = waiters_[fill.more_waiters];
    group.ids[group.count++] = waiter;
  }

  Pool<Fill> fills_;
  Pool<Waiters> waiters_;
};

}  // namespace memwarp
