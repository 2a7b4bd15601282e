#pragma once

#include <array>

#include "hwmodels/l2/l2_config.hpp"
#include "hwmodels/messages.hpp"

namespace memwarp {

/// The pipeline of one L2 slice, which takes requests in order.
class SlicePort {
 public:
  SlicePort(const L2Config& config, Clock clock)
      : cycle_(clock.period()),
        read_time_per_byte_(static_cast<double>(cycle_) / config.read_bytes_per_cycle),
        write_time_per_byte_(static_cast<double>(cycle_) / config.write_bytes_per_cycle),
        rewrite_interval_(clock.cycles(config.rewrite_cycles)),
        integer_atomic_(clock.cycles(config.atomic.integer_cycles)),
        float_atomic_(clock.cycles(config.atomic.float_cycles)),
        atomic_sector_(clock.cycles(config.atomic.sector_cycles)),
        fp64_atomic_sector_(clock.cycles(config.atomic.fp64_sector_cycles)) {}

  /// Returns when a request that moves `bytes` starts. A write waits, and makes all behind it wait, while an
  /// earlier one of the same whole sector is in the pipeline.
  Time enter(Time arrival, const Request& request, int bytes) {
    const auto transfer =
        static_cast<Time>(bytes * (request.writes() ? write_time_per_byte_ : read_time_per_byte_));
    // A slice looks up one tag a cycle.
    const Time duration = std::max(transfer, cycle_);
    if (!request.writes()) return port_.acquire(arrival, duration);
    if (request.kind == Request::Kind::kAtomic) return port_.acquire(arrival, atomic_time(request));

    const SectorMask sectors = request.complete;
    for (const Write& earlier : recent_) {
      if (earlier.line == request.line && (earlier.sectors & sectors) != 0)
        arrival = std::max(arrival, earlier.done);
    }
    const Time start = port_.acquire(arrival, duration);
    recent_[written_++ % recent_.size()] = {request.line, start + rewrite_interval_, sectors};
    return start;
  }

  Time free_at() const { return port_.free_at(); }
  Time busy() const { return port_.busy(); }
  void clear() {
    port_ = {};
    if (std::exchange(written_, 0) != 0) recent_ = {};
  }

 private:
  struct Write {
    uint64_t line;
    Time done;
    SectorMask sectors;
  };

  /// Lanes that name one address take turns. On its way to another partition each turn is only passed on.
  Time atomic_time(const Request& request) const {
    const int turns = std::max<int>(request.atomic_depth, 1);
    if (!request.at_home) return turns * cycle_;
    const bool is_double = request.atomic == AtomicKind::kDouble;
    const Time turn = is_double || request.atomic == AtomicKind::kFloat ? float_atomic_ : integer_atomic_;
    return std::max(turn,
                    count_sectors(request.sectors) * (is_double ? fp64_atomic_sector_ : atomic_sector_)) +
           (turns - 1) * turn;
  }

  Time cycle_;
  double read_time_per_byte_;
  double write_time_per_byte_;
  Time rewrite_interval_;
  Time integer_atomic_;
  Time float_atomic_;
  Time atomic_sector_;
  Time fp64_atomic_sector_;
  Resource port_;
  size_t written_ = 0;
  std::array<Write, 8> recent_{};
};

}  // namespace memwarp
