#pragma once

#include <array>
#include <bit>
#include <queue>
#include <tuple>

#include "common/pool.hpp"
#include "hwmodels/time.hpp"

namespace memwarp {

enum class EventKind : uint8_t {
  kDispatch,
  kWarpStep,
  kWarpSegment,
  kWarpItem,
  kWarpExit,
  kAtSm,
  kHop,
  kAtSlice,
  kFill,
  kDramDecision,
};

struct Event {
  Time time;
  uint32_t subject;
  EventKind kind;
};

/// A timing wheel. Events come out in order of time to within one slot, about half a nanosecond, and within a
/// slot in the order in which they went in.
class EventQueue {
 public:
  void push(Time time, EventKind kind, uint32_t subject) {
    const int64_t slot = std::max(time >> kSlotShift, current_);
    if (slot - current_ >= kSlots) {
      distant_.emplace(time, serial_++, subject, kind);
      return;
    }
    const PoolId id = nodes_.add({{time, subject, kind}, kNoItem});
    const auto index = static_cast<size_t>(slot & (kSlots - 1));
    List& list = lists_[index];
    // An empty list's tail is the pool's unused first item, so linking needs no branch.
    nodes_[list.tail].next = id;
    list.head = list.head == kNoItem ? id : list.head;
    list.tail = id;
    occupied_[index / 64] |= uint64_t{1} << (index % 64);
    ++size_;
  }

  bool empty() const { return size_ == 0 && distant_.empty(); }

  Event pop() {
    while (lists_[current_ & (kSlots - 1)].head == kNoItem) advance();
    List& list = lists_[current_ & (kSlots - 1)];
    const Node node = nodes_[list.head];
    nodes_.remove(list.head);
    list = {node.next, node.next == kNoItem ? kNoItem : list.tail};
    --size_;
    return node.event;
  }

 private:
  static constexpr int kSlotShift = 19;
  static constexpr int64_t kSlots = 1 << 14;

  struct Node {
    Event event;
    PoolId next;
  };
  struct List {
    PoolId head = kNoItem;
    PoolId tail = kNoItem;
  };
  using Distant = std::tuple<Time, uint64_t, uint32_t, EventKind>;

  void advance() {
    const auto index = static_cast<size_t>(current_ & (kSlots - 1));
    occupied_[index / 64] &= ~(uint64_t{1} << (index % 64));
    const uint64_t ahead = occupied_[index / 64] >> (index % 64);
    current_ += ahead != 0 ? std::countr_zero(ahead) : static_cast<int64_t>(64 - index % 64);
    if (size_ == 0) current_ = std::max(current_, std::get<0>(distant_.top()) >> kSlotShift);
    while (!distant_.empty() && (std::get<0>(distant_.top()) >> kSlotShift) - current_ < kSlots) {
      const auto [time, serial, subject, kind] = distant_.top();
      distant_.pop();
      push(time, kind, subject);
    }
  }

  Pool<Node> nodes_;
  std::vector<List> lists_ = std::vector<List>(kSlots);
  std::array<uint64_t, kSlots / 64> occupied_{};
  std::priority_queue<Distant, std::vector<Distant>, std::greater<>> distant_;
  int64_t current_ = 0;
  uint64_t serial_ = 0;
  size_t size_ = 0;
};

}  // namespace memwarp
