#pragma once

#include <cstdint>
#include <vector>

#include "common/pool.hpp"
#include "hwmodels/dram/banks.hpp"

namespace memwarp {

/// The reads, or the writes, that a controller chooses among. It keeps track of those whose row is open, so
/// that a scheduler need not search for them. A request is named by a number, and kNoItem ends a list.
class DramQueue {
 public:
  DramQueue(size_t depth, size_t banks) : entries_(1 + banks + depth) {
    for (PoolId id = 0; id < entries_.size(); ++id) {
      if (id > banks) {
        release(id);
      } else {
        entries_[id].of_bank = {id, id};
      }
    }
  }

  const DramRequest& operator[](PoolId id) const { return entries_[id].request; }
  PoolId oldest() const { return after(kNoItem); }
  PoolId after(PoolId id) const { return entries_[id].by_age.newer; }
  PoolId oldest_row_hit() const { return row_hit_after(kNoItem); }
  PoolId row_hit_after(PoolId id) const { return entries_[id].of_hits.newer; }

  void preload_bank(uint32_t bank) const { preload(&entries_[head_of(bank)]); }
  /// It must hold fewer than its depth.
  void add(const DramRequest& request, bool is_row_hit) {
    const PoolId id = first_free_;
    Entry& entry = entries_[id];
    first_free_ = entry.by_age.newer;
    entry.request = request;
    entry.serial = added_++;
    entry.is_row_hit = is_row_hit;
    link(&Entry::by_age, id, kNoItem);
    link(&Entry::of_bank, id, head_of(request.bank));
    if (is_row_hit) link(&Entry::of_hits, id, kNoItem);
  }

  bool is_row_hit(PoolId id) const { return entries_[id].is_row_hit; }
  DramRequest take(PoolId id) {
    unlink(&Entry::by_age, id);
    unlink(&Entry::of_bank, id);
    if (is_row_hit(id)) unlink(&Entry::of_hits, id);
    release(id);
    return entries_[id].request;
  }

  /// After a bank has opened or closed a row.
  void on_row_change(uint32_t bank, const DramBanks& banks) {
    for (PoolId id = entries_[head_of(bank)].of_bank.newer; id != head_of(bank);
         id = entries_[id].of_bank.newer) {
      Entry& entry = entries_[id];
      if (entry.is_row_hit == banks.is_row_hit(entry.request)) continue;
      entry.is_row_hit = !entry.is_row_hit;
      if (!entry.is_row_hit) {
        unlink(&Entry::of_hits, id);
        continue;
      }
      PoolId before = entries_[kNoItem].of_hits.older;
      while (entries_[before].serial > entry.serial) before = entries_[before].of_hits.older;
      link(&Entry::of_hits, id, row_hit_after(before));
    }
  }

 private:
  struct Links {
    PoolId older = kNoItem;
    PoolId newer = kNoItem;
  };
  /// Each is in up to three rings. Entry 0 closes two of them, and the next ones those of the banks.
  struct alignas(64) Entry {
    DramRequest request;
    uint64_t serial = 0;
    Links by_age;
    Links of_bank;
    Links of_hits;
    bool is_row_hit = false;
  };

  static PoolId head_of(uint32_t bank) { return 1 + bank; }

  void link(Links Entry::* ring, PoolId id, PoolId newer) {
    Entry* const entries = entries_.data();
    const PoolId older = (entries[newer].*ring).older;
    entries[id].*ring = {older, newer};
    (entries[older].*ring).newer = (entries[newer].*ring).older = id;
  }
  void unlink(Links Entry::* ring, PoolId id) {
    Entry* const entries = entries_.data();
    const Links links = entries[id].*ring;
    (entries[links.older].*ring).newer = links.newer;
    (entries[links.newer].*ring).older = links.older;
  }
  void release(PoolId id) {
    entries_[id].by_age.newer = first_free_;
    first_free_ = id;
  }

  std::vector<Entry> entries_;
  PoolId first_free_ = kNoItem;
  uint64_t added_ = 0;
};

}  // namespace memwarp
