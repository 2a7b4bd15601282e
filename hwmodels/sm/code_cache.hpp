#pragma once

#include <vector>

#include "hwmodels/sm/sm_config.hpp"
#include "hwmodels/time.hpp"

namespace memwarp {

/// An SM's instruction cache, which holds the code that it fetched last. Code is fetched ahead of its use, so
/// what shows is the rate of fetching and not its latency.
class CodeCache {
 public:
  CodeCache(const CodeCacheConfig& config, Clock clock)
      : capacity_(static_cast<int64_t>(config.size / kInstructionBytes)),
        gpc_capacity_(static_cast<int64_t>(config.gpc_size / kInstructionBytes)),
        miss_(clock.cycles(config.miss_cycles)),
        gpc_miss_(clock.cycles(config.gpc_miss_cycles)) {}

  /// The kernel is in that many `pieces`, and the cache starts with none of them.
  void begin_launch(size_t pieces) {
    pieces_.assign(capacity_ != 0 ? pieces : 0, {});
    fetched_ = 0;
    port_ = {};
  }
  bool can_miss() const { return !pieces_.empty(); }

  /// Returns when the last of the piece's `instructions` is there.
  Time fetch(Time now, size_t number, int instructions) {
    Piece& piece = pieces_[number];
    const int64_t age = piece.fetched_at < 0 ? capacity_ + 1 : fetched_ - piece.fetched_at;
    if (age <= capacity_) return piece.ready;
    // The SMs of a GPC run much the same code, so its cache holds what this one would if it were as large.
    const Time duration = instructions * (age <= gpc_capacity_ ? miss_ : gpc_miss_);
    piece = {fetched_, port_.acquire(now, duration) + duration};
    fetched_ += instructions;
    return piece.ready;
  }

 private:
  static constexpr uint64_t kInstructionBytes = 16;

  struct Piece {
    int64_t fetched_at = -1;  ///< A reading of `fetched_`.
    Time ready = 0;
  };

  int64_t capacity_;
  int64_t gpc_capacity_;
  Time miss_;
  Time gpc_miss_;
  int64_t fetched_ = 0;
  Resource port_;
  std::vector<Piece> pieces_;
};

}  // namespace memwarp
