#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <queue>
#include <tuple>
#include <utility>
#include <vector>

#include "common/bits.hpp"
#include "common/preload.hpp"
#include "hwmodels/time.hpp"

namespace memwarp {

/// Merges messages into the order of their ticks and, within a tick, that in which they came. It is a timing
/// wheel, with a heap for what lies beyond one turn. One that comes too late is taken next.
template <class Message>
class TimeQueue {
 public:
  TimeQueue() = default;
  TimeQueue(const TimeQueue&) = delete;
  TimeQueue& operator=(const TimeQueue&) = delete;

  [[gnu::always_inline]] void push(const Message& message) {
    if (free_ == nullptr) [[unlikely]]
      grow();
    Node* node = std::exchange(free_, free_->next);
    preload(free_);
    node->message = message;
    // One comparison finds both those that are late and those that are far ahead.
    if (const Tick tick = tick_of(message.time); static_cast<uint64_t>(tick - cursor_) < kTicks) [[likely]] {
      link(node, tick);
    } else {
      push_beyond_wheel(node);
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
    constexpr int kAhead = 6;
    const auto [first, last] = collect(until);
    if (first == nullptr) return;
    const Node* ahead = std::is_null_pointer_v<Foresee> ? nullptr : first;
    for (int count = 0; count < kAhead && ahead != nullptr; ++count) ahead = ahead->next;
    for (Node* node = first; node != nullptr; node = node->next) {
      if constexpr (!std::is_null_pointer_v<Foresee>) {
        if (ahead != nullptr) foresee(std::exchange(ahead, ahead->next)->message);
      }
      take(node->message);
    }
    last->next = std::exchange(free_, first);
  }
  template <class Take>
  void pop_until(Tick until, Take take) {
    pop_until(until, take, nullptr);
  }

  /// kNoTick if it is empty.
  [[gnu::always_inline]] Tick next_tick() const {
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
    Node* next = nullptr;  ///< In the wheel, the one that came before it for the same tick.
  };
  using Distant = std::tuple<Tick, uint64_t, Node*>;

  static size_t word_of(Tick tick) { return static_cast<size_t>(tick) / 64 % 64; }

  [[gnu::always_inline]] void link(Node* node, Tick tick) {
    const size_t place = static_cast<size_t>(tick) % kTicks;
    node->next = std::exchange(latest_[place], node);
    occupied_[place / 64] |= uint64_t{1} << place % 64;
    occupied_words_ |= uint64_t{1} << place / 64;
  }

  [[gnu::noinline]] void push_beyond_wheel(Node* node) {
    const Tick tick = tick_of(node->message.time);
    if (tick < cursor_) return link(node, cursor_);
    distant_.emplace(tick, pushed_++, node);
  }

  [[gnu::noinline]] void grow() {
    const size_t count = size_t{16} << std::min<size_t>(storage_.size(), 6);
    for (Node& node : storage_.emplace_back(count)) node.next = std::exchange(free_, &node);
  }

  void move_cursor(Tick tick) {
    cursor_ = tick;
    for (; !distant_.empty() && std::get<0>(distant_.top()) - cursor_ < kTicks; distant_.pop())
      link(std::get<2>(distant_.top()), std::get<0>(distant_.top()));
  }

  /// The first and the last of a list of all that are due.
  [[gnu::always_inline]] std::pair<Node*, Node*> collect(Tick until) {
    Node* first = nullptr;
    Node* last = nullptr;
    for (Tick next = next_tick(); next < until; next = next_tick()) {
      move_cursor(next);
      const Tick stop = std::min(until, next - next % 64 + 64);
      const size_t word = word_of(next);
      uint64_t ticks = occupied_[word] & low_bits(stop - next) << next % 64;
      occupied_[word] ^= ticks;
      if (occupied_[word] == 0) occupied_words_ &= ~(uint64_t{1} << word);
      for (; ticks != 0; ticks &= ticks - 1) {
        // A tick's list runs backwards, and is turned round.
        Node* const latest = std::exchange(latest_[64 * word + std::countr_zero(ticks)], nullptr);
        Node* earliest = latest;
        for (Node* node = std::exchange(latest->next, nullptr); node != nullptr;) {
          Node* const earlier = std::exchange(node->next, earliest);
          earliest = std::exchange(node, earlier);
        }
        (last != nullptr ? last->next : first) = earliest;
        last = latest;
      }
    }
    skip_to(until);
    return {first, last};
  }

  Tick cursor_ = 0;  ///< Nothing is due before it.
  uint64_t occupied_words_ = 0;
  Node* free_ = nullptr;
  std::vector<std::vector<Node>> storage_;
  std::priority_queue<Distant, std::vector<Distant>, std::greater<>> distant_;
  uint64_t pushed_ = 0;
  std::array<uint64_t, 64> occupied_{};
  std::array<Node*, kTicks> latest_{};
};

}  // namespace memwarp
