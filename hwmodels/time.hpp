#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace memwarp {

/// Femtoseconds: fine enough that the SM, L2 and DRAM clocks share one integer time line.
using Time = int64_t;
constexpr Time kNever = std::numeric_limits<Time>::max();
constexpr double kTimePerNs = 1e6;

/// Parts take what reaches them in order of time to within one tick, about half a nanosecond.
using Tick = int64_t;
constexpr int kTickShift = 19;
constexpr Tick tick_of(Time time) { return time >> kTickShift; }
constexpr Time time_of(Tick tick) { return tick << kTickShift; }
constexpr Tick kNoTick = tick_of(kNever);

inline Time from_ns(double ns) { return std::llround(ns * kTimePerNs); }
constexpr double to_ns(Time time) { return static_cast<double>(time) / kTimePerNs; }

class Clock {
 public:
  explicit Clock(double mhz) : period_(from_ns(1000 / mhz)) {}
  Time period() const { return period_; }
  Time cycles(double count) const { return std::llround(count * static_cast<double>(period_)); }

 private:
  Time period_;
};

/// A port, pipe or link. It serves one user at a time, first come first served.
class Resource {
 public:
  /// Queues for the resource at `arrival` and holds it for `duration`. Returns when service starts.
  Time acquire(Time arrival, Time duration) {
    const Time start = std::max(arrival, free_at_);
    free_at_ = start + duration;
    busy_ += duration;
    return start;
  }
  Time free_at() const { return free_at_; }
  Time busy() const { return busy_; }

 private:
  Time free_at_ = 0;
  Time busy_ = 0;
};

}  // namespace memwarp
