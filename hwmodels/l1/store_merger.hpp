#pragma once

#include <vector>

#include "hwmodels/l1/l1_config.hpp"
#include "hwmodels/messages.hpp"

namespace memwarp {

/// Holds back the latest stores that cover only part of a sector, so that those that follow can join them.
/// Its `send` takes a request whose time is that at which it leaves, and the bytes that it writes.
class StoreMerger {
 public:
  StoreMerger(const L1Config& config, const LineGeometry& geometry, Clock clock)
      : geometry_(geometry), capacity_(config.merged_stores), hold_(clock.cycles(config.merge_cycles)) {}

  /// Returns whether it joined an earlier one.
  template <class Send>
  bool add(Request request, const ByteMask& bytes, Send&& send) {
    const Time now = request.time;
    // Stores pass through it in order, and one that joins another still takes its turn.
    ++passed_;
    while (!held_.empty() && passed_ - held_.front().number > capacity_) release(held_.begin(), now, send);
    const auto same_line = [&](const Store& store) { return store.request.line == request.line; };
    if (const auto earlier = std::ranges::find_if(held_, same_line); earlier != held_.end()) {
      Request& merged = earlier->request;
      merged.sectors |= request.sectors;
      merged.complete = geometry_.complete_sectors(earlier->bytes |= bytes, merged.sectors);
      if (merged.complete == merged.sectors) release(earlier, now, send);
      return true;
    }
    request.time += hold_;
    held_.push_back({request, bytes, passed_});
    if (capacity_ == 0) release(held_.begin(), now, send);
    return false;
  }

  /// When the oldest must leave.
  Time next_time() const { return held_.empty() ? kNever : held_.front().request.time; }
  template <class Send>
  void release_before(Time time, Send&& send) {
    while (next_time() < time) release(held_.begin(), next_time(), send);
  }

 private:
  struct Store {
    Request request;
    ByteMask bytes;
    size_t number;
  };

  template <class Send>
  void release(std::vector<Store>::iterator store, Time time, Send& send) {
    store->request.time = time;
    send(store->request, store->bytes);
    held_.erase(store);
  }

  LineGeometry geometry_;
  size_t capacity_;
  Time hold_;
  size_t passed_ = 0;
  std::vector<Store> held_;  ///< The oldest first.
};

}  // namespace memwarp
