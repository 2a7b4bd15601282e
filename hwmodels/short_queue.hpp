#pragma once

#include <algorithm>
#include <vector>

#include "hwmodels/time.hpp"

namespace memwarp {

/// Orders items as a TimeQueue does. It is the faster of the two for a few dozen, or if they come in order.
template <class Item>
class ShortQueue {
 public:
  ShortQueue() { clear(); }
  ShortQueue(const ShortQueue&) = delete;
  ShortQueue& operator=(const ShortQueue&) = delete;

  /// kNever if it is empty.
  Time next_time() const { return first_->time; }
  template <class Visit>
  void for_each_before(Time until, Visit visit) const {
    for (const Item* item = first_; item->time < until; ++item) visit(*item);
  }
  Item pop() { return *first_++; }

  [[gnu::always_inline]] void push(const Item& item) {
    if (end_ == &items_.back()) [[unlikely]]
      make_room();
    const Time end_of_tick = item.time | (time_of(1) - 1);
    Item* place = end_++;
    end_->time = kNever;
    for (const Item* first = first_; place != first && place[-1].time > end_of_tick; --place)
      *place = place[-1];
    *place = item;
  }

  void clear() {
    first_ = end_ = items_.data();
    end_->time = kNever;
  }

 private:
  [[gnu::noinline]] void make_room() {
    const auto count = static_cast<size_t>(end_ - first_);
    std::shift_left(items_.begin(), items_.end(), first_ - items_.data());
    items_.resize(std::max(items_.size(), 3 * count + 2));
    first_ = items_.data();
    end_ = first_ + count;
  }

  std::vector<Item> items_ = std::vector<Item>(32);
  Item* first_ = nullptr;
  Item* end_ = nullptr;  ///< An item that is never due.
};

}  // namespace memwarp
