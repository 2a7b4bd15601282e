#pragma once

#include "hwmodels/dram/queue.hpp"
#include "hwmodels/policy.hpp"

namespace memwarp {

/// Chooses a channel's next transfer, once its bus is free. It keeps no state of its own.
class DramScheduler {
 public:
  struct Choice {
    PoolId request = kNoItem;  ///< One that is ready.
    Time retry = kNever;       ///< If there is none: when to ask again, unless more requests come before.
  };

  virtual ~DramScheduler() = default;
  /// The queue is not empty.
  virtual Choice choose(const DramQueue& queue, const DramBanks& banks, Time now) const = 0;
};

/// Each is a file schedulers/NAME.cpp that defines `DramSchedulerPolicy NAME_scheduler()`.
using DramSchedulerPolicy = Policy<DramScheduler>;
template <>
std::deque<DramSchedulerPolicy>& policies();

}  // namespace memwarp
