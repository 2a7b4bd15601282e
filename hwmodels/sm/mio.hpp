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
    oldest_left_at = started;
    queue.oldest = queue.oldest + 1 == queue.left_at.size() ? 0 : queue.oldest + 1;
    return {queued, started, started + std::max(wavefronts - 1, 0) * cycle_};
  }

  /// For data that arrives by itself, and needs no place in a queue. Returns when it has passed.
  Time occupy(Time from, int wavefronts) {
    return stage_.acquire(from, wavefronts * cycle_) + wavefronts * cycle_;
  }

  Time has_room_at(int scheduler) const { return queues_[scheduler].left_at[queues_[scheduler].oldest]; }
  Time stage_busy() const { return stage_.busy(); }
  void clear() {
    for (Queue& queue : queues_) {
      std::ranges::fill(queue.left_at, 0);
      queue.port = {};
    }
    stage_ = {};
  }

 private:
  struct Queue {
    std::vector<Time> left_at;  ///< A ring of the times at which the latest entries leave.
    size_t oldest = 0;
    Resource port;
  };

  Time cycle_;
  Time scheduler_interval_;
  Time stage_interval_;
  std::vector<Queue> queues_;
  Resource stage_;
};

}  // namespace memwarp
