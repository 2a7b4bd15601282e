#include "sim/engine/engine.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/floyd_warshall_shortest.hpp>

namespace memwarp {

Engine::Engine(std::vector<Stage*> stages)
    : stages_(std::move(stages)), next_ticks_(), latencies_(), distances_() {
  for (auto& row : latencies_) row.fill(kUnreachable);
  next_ticks_.fill(&kNoTick);
  for (size_t index = 0; index < stages_.size(); ++index)
    next_ticks_.at(index) = &stages_[index]->next_tick();
}

void Engine::set_latency(const Stage& from, const Stage& to, Time latency) {
  const auto index_of = [&](const Stage& stage) {
    return std::ranges::find(stages_, &stage) - stages_.begin();
  };
  const Tick ticks = std::clamp<Tick>(tick_of(latency), 1, kUnreachable);
  if (std::exchange(latencies_.at(index_of(to)).at(index_of(from)), ticks) != ticks) has_distances_ = false;
}

void Engine::find_distances() {
  using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS>;
  // With no zeros on the diagonal, a stage's distance from itself comes out as its shortest round trip.
  distances_ = latencies_;
  boost::floyd_warshall_initialized_all_pairs_shortest_paths(
      Graph(stages_.size()), distances_, std::less<Tick>(), std::plus<Tick>(), kUnreachable, Tick{0});
  has_distances_ = true;
}

Engine::Window Engine::next_window() {
  if (!has_distances_) [[unlikely]]
    find_distances();
  uint32_t waiting = 0;
  for (size_t index = 0; index < kMaxStages; ++index)
    waiting |= (*next_ticks_[index] != kNoTick ? 1U : 0) << index;
  for (uint32_t left = waiting; left != 0; left &= left - 1) {
    const int stage = std::countr_zero(left);
    Tick until = kNoTick;
    for_each_bit(waiting,
                 [&](int other) { until = std::min(until, *next_ticks_[other] + distances_[stage][other]); });
    if (*next_ticks_[stage] < until) return {stages_[stage], until};
  }
  return {};
}

void Engine::rewind() {
  for (Stage* stage : stages_) stage->rewind();
}

}  // namespace memwarp
