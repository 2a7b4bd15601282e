#pragma once

#include "hwmodels/time.hpp"

namespace memwarp {

/// The bandwidth of a one-way link.
class Link {
 public:
  Link(double bytes_per_cycle, Clock clock) : time_per_byte_(clock.cycles(1 / bytes_per_cycle)) {}

  /// Returns when the packet gets on to the link. Calls must come in order of time.
  Time enter(Time now, int payload_bytes) {
    return wires_.acquire(now, std::max(payload_bytes, kHeaderBytes) * time_per_byte_);
  }
  Time busy() const { return wires_.busy(); }
  void clear() { wires_ = {}; }

 private:
  /// What a request without data occupies.
  static constexpr int kHeaderBytes = 8;

  Time time_per_byte_;
  Resource wires_;
};

}  // namespace memwarp
