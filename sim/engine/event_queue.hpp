#pragma once

#include <array>
#include <bit>
#include <queue>
#include <span>
#include <tuple>

#include "common/prefetch.hpp"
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
  kMetadata,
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
    if (slot - current_ >= kSlots) [[unlikely]]
      return push_distant({time, subject, kind});
    const auto index = static_cast<size_t>(slot & (kSlots - 1));
    if (slots_[index].empty()) open(index);
    slots_[index].push_back({time, subject, kind});
  }

  /// The events of the earliest slot, valid until the next call. Empty when there are none left.
  std::span<const Event> pop_batch();

  int64_t current_slot() const { return current_; }
  /// What has been pushed so far for a slot a little after the current one.
  std::span<const Event> peek(int slots_ahead) const {
    return slots_[(current_ + slots_ahead) & (kSlots - 1)];
  }

  void prefetch(int slots_ahead) const {
    const std::span<const Event> events = peek(slots_ahead);
    for (size_t index = 0; index < events.size(); index += 64 / sizeof(Event))
      prefetch_address(&events[index]);
  }

 private:
  static constexpr int kSlotShift = 19;
  static constexpr int64_t kSlots = 1 << 14;

  using Distant = std::tuple<Time, uint64_t, uint32_t, EventKind>;

  void open(size_t index);
  void push_distant(const Event& event);
  void advance();

  std::vector<std::vector<Event>> slots_{kSlots};
  std::array<uint64_t, kSlots / 64> occupied_{};
  size_t occupied_count_ = 0;
  std::vector<Event> batch_;
  std::vector<std::vector<Event>> spare_;  ///< Storage that was used last, and so is in the host's cache.
  std::priority_queue<Distant, std::vector<Distant>, std::greater<>> distant_;
  int64_t current_ = 0;
  uint64_t serial_ = 0;
};

}  // namespace memwarp
