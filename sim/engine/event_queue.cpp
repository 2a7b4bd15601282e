#include "sim/engine/event_queue.hpp"

#include <utility>

namespace memwarp {

void EventQueue::open(size_t index) {
  occupied_[index / 64] |= uint64_t{1} << (index % 64);
  ++occupied_count_;
  if (spare_.empty()) return;
  slots_[index].swap(spare_.back());
  spare_.pop_back();
}

void EventQueue::push_distant(const Event& event) {
  distant_.emplace(event.time, serial_++, event.subject, event.kind);
}

void EventQueue::advance() {
  const auto index = static_cast<size_t>(current_ & (kSlots - 1));
  const uint64_t ahead = occupied_[index / 64] >> (index % 64);
  current_ += ahead != 0 ? std::countr_zero(ahead) : static_cast<int64_t>(64 - index % 64);
  if (occupied_count_ == 0) current_ = std::max(current_, std::get<0>(distant_.top()) >> kSlotShift);
  while (!distant_.empty() && (std::get<0>(distant_.top()) >> kSlotShift) - current_ < kSlots) {
    const auto [time, serial, subject, kind] = distant_.top();
    distant_.pop();
    push(time, kind, subject);
  }
}

std::span<const Event> EventQueue::pop_batch() {
  if (!batch_.empty()) spare_.emplace_back(std::exchange(batch_, {})).clear();
  if (occupied_count_ == 0 && distant_.empty()) return {};
  while (slots_[current_ & (kSlots - 1)].empty()) advance();
  const auto index = static_cast<size_t>(current_ & (kSlots - 1));
  batch_.swap(slots_[index]);
  occupied_[index / 64] &= ~(uint64_t{1} << (index % 64));
  --occupied_count_;
  return batch_;
}

}  // namespace memwarp
