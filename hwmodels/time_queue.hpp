#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <queue>
#include <tuple>
#include <utility>

#include "common/batch.hpp"
#include "common/bits.hpp"
#include "common/pool.hpp"
#include "hwmodels/time.hpp"

namespace memwarp {

/// Merges messages into the order of their ticks and, within a tick, that in which they came. It is a timing
/// wheel, with a heap for what lies beyond one turn. One that comes too late is taken next.
template <class Message>
class TimeQueue {
 public:
  [[gnu::always_inline]] void push(const Message& message) {
    const Tick tick = std::max(tick_of(message.time), cursor_);
    const PoolId id = nodes_.take();
    nodes_[id].message = message;
    if (tick - cursor_ < kTicks) [[likely]] {
      link(id, tick);
    } else {
      push_distant(id, tick);
    }
  }

  /// Nothing may be due before `tick`, unless the queue is past that already.
  void skip_to(Tick tick) { move_cursor(std::max(cursor_, tick)); }
  /// For an empty queue.
  void rewind() { cursor_ = 0; }

  /// Calls `take` with each message that is due before `until`, and `foresee` with it a little earlier.
  /// Neither may push.
  template <class Take, class Foresee>
  void pop_until(Tick until, Take take, Foresee foresee) {
    constexpr size_t kAhead = 6;
    collect(until);
    const std::span<const PoolId> due = due_.items();
    for (const PoolId id : due.first(std::min(kAhead, due.size()))) foresee(nodes_[id].message);
    for (size_t index = 0; index < due.size(); ++index) {
      if (index + kAhead < due.size()) foresee(nodes_[due[index + kAhead]].message);
      take(nodes_[due[index]].message);
      nodes_.remove(due[index]);
    }
  }
  template <class Take>
  void pop_until(Tick until, Take take) {
    pop_until(until, take, [](const Message&) {});
  }

  /// kNoTick if it is empty.
  Tick next_tick() const {
    if (occupied_words_ == 0) return distant_.empty() ? kNoTick : std::get<0>(distant_.top());
    const size_t word = word_of(cursor_);
    if (const uint64_t ahead = occupied_[word] >> (cursor_ % 64); ahead != 0)
      return cursor_ + std::countr_zero(ahead);
    const int words_on = 1 + std::countr_zero(std::rotr(occupied_words_, static_cast<int>(word) + 1));
    return cursor_ - cursor_ % 64 + 64 * words_on + std::countr_zero(occupied_[(word + words_on) % 64]);
  }

 private:
  static constexpr Tick kTicks = Tick{64} * 64;

  struct Node {
    Message message;
    PoolId earlier;  ///< The one that came before it for the same tick.
  };
  using Distant = std::tuple<Tick, uint64_t, PoolId>;

  static size_t word_of(Tick tick) { return static_cast<size_t>(tick) / 64 % 64; }

  [[gnu::always_inline]] void link(PoolId id, Tick tick) {
    const size_t place = static_cast<size_t>(tick) % kTicks;
    nodes_[id].earlier = std::exchange(latest_[place], id);
    occupied_[place / 64] |= uint64_t{1} << place % 64;
    occupied_words_ |= uint64_t{1} << place / 64;
  }

  [[gnu::noinline]] void push_distant(PoolId id, Tick tick) { distant_.emplace(tick, pushed_++, id); }

  void move_cursor(Tick tick) {
    cursor_ = tick;
    for (; !distant_.empty() && std::get<0>(distant_.top()) - cursor_ < kTicks; distant_.pop())
      link(std::get<2>(distant_.top()), std::get<0>(distant_.top()));
  }

  void collect(Tick until) {
    due_.clear();
    for (Tick next = next_tick(); next < until; next = next_tick()) {
      move_cursor(next);
      const Tick stop = std::min(until, next - next % 64 + 64);
      const size_t word = word_of(next);
      uint64_t ticks = occupied_[word] & low_bits(stop - next) << next % 64;
      if ((occupied_[word] ^= ticks) == 0) occupied_words_ &= ~(uint64_t{1} << word);
      // The lists run backwards, so the ticks are taken backwards too, and the whole is turned round.
      const size_t first = due_.size();
      while (ticks != 0) {
        const int bit = 63 - std::countl_zero(ticks);
        ticks ^= uint64_t{1} << bit;
        PoolId id = std::exchange(latest_[64 * word + bit], kNoItem);
        do due_.add(id);
        while ((id = nodes_[id].earlier) != kNoItem);
      }
      std::ranges::reverse(due_.items().subspan(first));
    }
    skip_to(until);
  }

  Tick cursor_ = 0;  ///< Nothing is due before it.
  uint64_t occupied_words_ = 0;
  Pool<Node> nodes_;
  Batch<PoolId> due_;
  std::priority_queue<Distant, std::vector<Distant>, std::greater<>> distant_;
  uint64_t pushed_ = 0;
  std::array<uint64_t, 64> occupied_{};
  std::array<PoolId, kTicks> latest_{};
};

}  // namespace memwarp
