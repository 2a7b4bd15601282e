#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <utility>
#include <vector>

#include "common/batch.hpp"
#include "common/bits.hpp"
#include "common/preload.hpp"
#include "hwmodels/time.hpp"

namespace memwarp {

/// Merges messages into the order of their ticks and, within a tick, that in which they came. It is a timing
/// wheel, with a map for what lies beyond one turn. One that comes too late is taken next.
///
/// A bucket's messages lie side by side and are sorted only when they are due, since the host waits far
/// longer for a link of a list than it takes to sort.
template <class Message>
class TimeQueue {
 public:
  TimeQueue() = default;
  TimeQueue(const TimeQueue&) = delete;
  TimeQueue& operator=(const TimeQueue&) = delete;

  [[gnu::always_inline]] void push(const Message& message) {
    const Tick tick = std::max(tick_of(message.time), cursor_);
    if (is_within_turn(tick)) [[likely]] {
      add(message, tick);
    } else {
      push_beyond_wheel(message, tick);
    }
  }

  /// Nothing may be due before `tick`, unless the queue is past that already.
  void skip_to(Tick tick) {
    cursor_ = std::max(cursor_, tick);
    if (!distant_.empty()) [[unlikely]]
      take_in_distant();
  }
  /// For an empty queue.
  void rewind() { cursor_ = 0; }

  /// Calls `take` with each message that is due before `until`, and `foresee` with it at each Lead before
  /// that. Neither may push.
  template <class Take, class Foresee>
  void pop_until(Tick until, Take take, Foresee foresee) {
    for (Tick next = next_tick(); next < until; next = next_tick()) {
      skip_to(next);
      const size_t place = place_of(next);
      Bucket& bucket = buckets_[place];
      const uint64_t ticks = bucket.occupied & low_bits(std::min(until - start_of(next), kBucketTicks));
      for_each_foreseen(
          in_order(bucket, ticks), [&](uint32_t index) { take(bucket.messages.items()[index]); },
          [&](uint32_t index, Lead lead) { foresee(bucket.messages.items()[index], lead); });
      bucket.occupied ^= ticks;
      if (bucket.occupied == 0) close(place);
    }
    skip_to(until);
  }
  template <class Take>
  void pop_until(Tick until, Take take) {
    pop_until(until, take, [](const Message& /*message*/, Lead /*lead*/) {});
  }

  /// kNoTick if it is empty.
  [[gnu::always_inline]] Tick next_tick() const {
    if (open_buckets_ == 0) return distant_.empty() ? kNoTick : distant_.begin()->first;
    const int buckets_on = std::countr_zero(std::rotr(open_buckets_, static_cast<int>(place_of(cursor_))));
    const Tick start = start_of(cursor_) + kBucketTicks * buckets_on;
    return start + std::countr_zero(buckets_[place_of(start)].occupied);
  }

 private:
  static constexpr Tick kBucketTicks = 64;
  static constexpr size_t kBuckets = 64;

  struct alignas(64) Bucket {
    uint64_t occupied = 0;    ///< A bit for each tick that has messages still to be taken.
    Batch<Message> messages;  ///< Those that have been taken stay until all have.
    Batch<uint8_t> ticks;
  };

  static Tick start_of(Tick tick) { return tick & -kBucketTicks; }
  static size_t place_of(Tick tick) { return static_cast<size_t>(tick) / kBucketTicks % kBuckets; }
  bool is_within_turn(Tick tick) const { return tick - start_of(cursor_) < kBucketTicks * Tick{kBuckets}; }

  [[gnu::always_inline]] void add(const Message& message, Tick tick) {
    const size_t place = place_of(tick);
    Bucket& bucket = buckets_[place];
    if (bucket.occupied == 0) [[unlikely]]
      open(place);
    const auto within = static_cast<uint8_t>(tick - start_of(tick));
    bucket.occupied |= uint64_t{1} << within;
    preload(&bucket.messages.add(message) + 2);
    bucket.ticks.add(within);
  }

  /// It gets the room that was used last, which the host's cache is likeliest to hold.
  [[gnu::noinline]] void open(size_t place) {
    open_buckets_ |= uint64_t{1} << place;
    if (spare_.empty()) return;
    buckets_[place] = std::move(spare_.back());
    spare_.pop_back();
  }
  void close(size_t place) {
    open_buckets_ ^= uint64_t{1} << place;
    buckets_[place].messages.clear();
    buckets_[place].ticks.clear();
    spare_.push_back(std::move(buckets_[place]));
  }

  [[gnu::noinline]] void push_beyond_wheel(const Message& message, Tick tick) {
    distant_.emplace(tick, message);
  }
  [[gnu::noinline]] void take_in_distant() {
    for (auto first = distant_.begin(); first != distant_.end() && is_within_turn(first->first);
         first = distant_.erase(first))
      add(first->second, first->first);
  }

  /// The positions of a bucket's messages of these ticks.
  std::span<const uint32_t> in_order(const Bucket& bucket, uint64_t ticks) {
    const std::span<const uint8_t> all = bucket.ticks.items();
    if (order_.size() <= all.size()) order_.resize(2 * all.size());
    if (all.size() == 1) return {&(order_.front() = 0), 1};
    std::array<uint32_t, kBucketTicks> counts{};
    for (const uint8_t tick : all) ++counts[tick];
    // The others all go to one place beyond the end, which spares a branch.
    std::array<uint32_t, kBucketTicks> next;
    next.fill(static_cast<uint32_t>(all.size()));
    uint32_t due = 0;
    for_each_bit(ticks, [&](int tick) { next[tick] = std::exchange(due, due + counts[tick]); });
    for (uint32_t index = 0; index < all.size(); ++index) {
      order_[next[all[index]]] = index;
      next[all[index]] += (ticks >> all[index]) & 1;
    }
    for (const uint32_t index : std::span(order_).first(due)) preload(&bucket.messages.items()[index]);
    return {order_.data(), due};
  }

  Tick cursor_ = 0;  ///< Nothing is due before it.
  uint64_t open_buckets_ = 0;
  std::multimap<Tick, Message> distant_;
  std::vector<Bucket> spare_;
  std::vector<uint32_t> order_;
  std::array<Bucket, kBuckets> buckets_;
};

}  // namespace memwarp
