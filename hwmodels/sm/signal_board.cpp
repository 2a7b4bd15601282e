#include "hwmodels/sm/signal_board.hpp"

#include <algorithm>

namespace memwarp {

void SignalBoard::begin_launch(uint64_t blocks_per_cluster) {
  blocks_per_cluster_ = blocks_per_cluster;
  grid_.counters.clear();
  clusters_.clear();
}

SignalBoard::Counter& SignalBoard::counter_of(const Signal& signal) {
  const bool is_of_grid = (signal.semaphore.counter & stream::Semaphore::kOfGrid) != 0;
  return (is_of_grid ? grid_ : clusters_[signal.block / blocks_per_cluster_])
      .counters[signal.semaphore.counter];
}

void SignalBoard::wake(Answer answer, Time time) const {
  answer.time = time;
  wake_(answer);
}

void SignalBoard::receive(const Signal& signal) {
  if (signal.kind == Signal::Kind::kBlockEnd) {
    const uint64_t cluster = signal.block / blocks_per_cluster_;
    if (blocks_per_cluster_ == 1 ? !clusters_.empty()
                                 : ++clusters_[cluster].ended_blocks == blocks_per_cluster_)
      clusters_.erase(cluster);
    return;
  }
  Counter& counter = counter_of(signal);
  if (signal.kind == Signal::Kind::kAwait) {
    if (counter.signals >= signal.semaphore.count)
      return wake(signal.wake, std::max(signal.time, counter.latest));
    counter.waiting.emplace(signal.semaphore.count, signal.wake);
    return;
  }
  counter.latest = std::max(counter.latest, signal.due);
  const auto end = counter.waiting.upper_bound(++counter.signals);
  for (auto waiter = counter.waiting.begin(); waiter != end; ++waiter) wake(waiter->second, counter.latest);
  counter.waiting.erase(counter.waiting.begin(), end);
}

}  // namespace memwarp
