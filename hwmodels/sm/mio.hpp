#pragma once

#include <vector>

#include "hwmodels/sm/sm_config.hpp"
#include "hwmodels/time.hpp"

namespace memwarp {

/// An SM's path from its schedulers to L1 and shared memory: a bounded queue per scheduler, feeding one
/// stage that handles a wavefront per cycle.
class Mio {
 public:
  struct Passage {
    Time queued;    ///< When the queue had room. The warp is stalled until then.
    Time started;   ///< When the first wavefront ran.
    Time finished;  ///< When the last wavefront ran.
  };

  Mio(const MioConfig& config, int schedulers, Clock clock)
      : cycle_(clock.period()),
        scheduler_interval_(clock.cycles(config.scheduler_cycles)),
        stage_interval_(clock.cycles(config.shared_stage_cycles)),
        queues_(schedulers, Queue{.left_at = std::vector<Time>(config.queue_depth)}) {}

  Passage pass(Time issued, int scheduler, int wavefronts) {
    Queue& queue = queues_[scheduler];
    Time& oldest_left_at = queue.left_at[queue.oldest];
    const Time queued = std::max(issued, oldest_left_at);
    const Time offered = queue.port.acquire(queued, scheduler_interval_);
    // Holding the stage from `offered` would shut out other schedulers while this one waits for its own port.
    const Time started =
        std::max(offered, stage_.acquire(issued, std::max(stage_interval_, wavefronts * cycle_)));
    share_banks(issued, wavefronts);
    oldest_left_at = started;
    queue.oldest = queue.oldest + 1 == queue.left_at.size() ? 0 : queue.oldest + 1;
    return {queued, started, started + std::max(wavefronts - 1, 0) * cycle_};
  }

  /// For data that arrives by itself, and needs no place in a queue.
  void occupy(Time from, int wavefronts) {
    stage_.acquire(from, wavefronts * cycle_);
    share_banks(from, wavefronts);
  }
  /// For a unit with its own way to the banks, which gets the cycles that the stage leaves. Returns when its
  /// data has passed.
  Time use_banks(Time from, int wavefronts) {
    beside_stage_ += wavefronts * cycle_;
    return banks_.acquire(from, wavefronts * cycle_) + wavefronts * cycle_;
  }

  Time has_room_at(int scheduler) const { return queues_[scheduler].left_at[queues_[scheduler].oldest]; }
  Time stage_busy() const { return stage_.busy() + beside_stage_; }
  void clear() {
    for (Queue& queue : queues_) {
      std::ranges::fill(queue.left_at, 0);
      queue.port = {};
    }
    stage_ = banks_ = {};
    beside_stage_ = 0;
  }

 private:
  struct Queue {
    std::vector<Time> left_at;  ///< A ring of the times at which the latest entries leave.
    size_t oldest = 0;
    Resource port;
  };

  void share_banks(Time from, int wavefronts) {
    if (banks_.free_at() > from) banks_.acquire(from, wavefronts * cycle_);
  }

  Time cycle_;
  Time scheduler_interval_;
  Time stage_interval_;
  std::vector<Queue> queues_;
  Resource stage_;
  Resource banks_;
  Time beside_stage_ = 0;
};

}  // namespace memwarp
