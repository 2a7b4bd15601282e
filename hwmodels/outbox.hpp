#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "common/batch.hpp"
#include "hwmodels/time.hpp"

namespace memwarp {

/// Where a part leaves its messages for one kind of neighbour. They are sorted into trays by their targets'
/// numbers, so that each receiver collects only its own.
template <class Message>
class Outbox {
 public:
  static constexpr uint32_t kMaxTrays = 16;

  struct News {
    uint32_t trays = 0;  ///< A bit for each that has been added to.
    Time earliest = kNever;
  };

  /// A power of two of them.
  void set_trays(uint32_t count) { tray_mask_ = count - 1; }

  /// The copy may be changed until the next call, but for its time and target.
  [[gnu::always_inline]] Message& send(const Message& message, Time time, uint32_t target) {
    const uint32_t tray = target & tray_mask_;
    news_ = {news_.trays | 1U << tray, std::min(news_.earliest, time)};
    Message& sent = trays_[tray].messages.add(message);
    sent.time = time;
    sent.target = static_cast<uint16_t>(target);
    return sent;
  }
  [[gnu::always_inline]] Message& send(const Message& message) {
    return send(message, message.time, message.target);
  }

  bool has_news() const { return news_.trays != 0; }
  /// Since the last call.
  News take_news() { return std::exchange(news_, {}); }
  Batch<Message>& tray(uint32_t index) { return trays_[index].messages; }

 private:
  /// Different threads empty them, so each has a line of the host's cache to itself.
  struct alignas(64) Tray {
    Batch<Message> messages;
  };

  std::array<Tray, kMaxTrays> trays_;
  uint32_t tray_mask_ = 0;
  News news_;
};

}  // namespace memwarp
