#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "common/pool.hpp"
#include "hwmodels/dram/banks.hpp"

namespace memwarp {

/// The reads, or the writes, that a controller chooses among. It keeps track of those whose row is open, so
/// that a scheduler need not search for them.
class DramQueue {
 public:
  explicit DramQueue(size_t banks) : latest_of_bank_(banks) {
    entries_.next_id();  // Makes entry 0, which closes the ring.
  }

  size_t size() const { return size_; }
  const DramRequest& operator[](PoolId id) const { return entries_[id].request; }
  /// Both give kNoItem if there is none.
  PoolId oldest() const { return after(kNoItem); }
  PoolId after(PoolId id) const { return entries_[id].newer; }
  /// The oldest first.
  std::span<const PoolId> row_hits() const { return row_hits_; }

  void add(const DramRequest& request, bool is_row_hit) {
    const PoolId newest = entries_[kNoItem].older;
    const PoolId id = entries_.add({request, added_++, newest, kNoItem, latest_of_bank_[request.bank]});
    latest_of_bank_[request.bank] = entries_[newest].newer = entries_[kNoItem].older = id;
    if (is_row_hit) row_hits_.push_back(id);
    ++size_;
  }

  DramRequest take(PoolId id, bool is_row_hit) {
    const Entry& entry = entries_[id];
    entries_[entry.older].newer = entry.newer;
    entries_[entry.newer].older = entry.older;
    PoolId* link = &latest_of_bank_[entry.request.bank];
    while (*link != id) link = &entries_[*link].older_of_bank;
    *link = entry.older_of_bank;
    if (is_row_hit) row_hits_.erase(std::ranges::find(row_hits_, id));
    entries_.remove(id);
    --size_;
    return entry.request;
  }

  /// After a bank has opened or closed a row.
  void on_row_change(uint32_t bank, const DramBanks& banks) {
    if (latest_of_bank_[bank] == kNoItem) return;
    std::erase_if(row_hits_, [&](PoolId id) { return entries_[id].request.bank == bank; });
    const auto others = std::ssize(row_hits_);
    for (PoolId id = latest_of_bank_[bank]; id != kNoItem; id = entries_[id].older_of_bank) {
      if (banks.is_row_hit(entries_[id].request)) row_hits_.push_back(id);
    }
    std::reverse(row_hits_.begin() + others, row_hits_.end());
    // The new hits are in order, and so are the few others.
    for (auto next = row_hits_.begin() + others; others != 0 && next != row_hits_.end(); ++next) {
      auto hit = next;
      for (; hit != row_hits_.begin() && entries_[hit[-1]].serial > entries_[*hit].serial; --hit)
        std::iter_swap(hit, hit - 1);
      if (hit == next) break;
    }
  }

 private:
  struct Entry {
    DramRequest request;
    uint64_t serial = 0;
    PoolId older = kNoItem;
    PoolId newer = kNoItem;
    PoolId older_of_bank = kNoItem;
  };

  Pool<Entry> entries_;
  std::vector<PoolId> latest_of_bank_;
  std::vector<PoolId> row_hits_;
  size_t size_ = 0;
  uint64_t added_ = 0;
};

}  // namespace memwarp
