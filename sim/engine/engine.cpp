#include "sim/engine/engine.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/floyd_warshall_shortest.hpp>

namespace memwarp {

Engine::Engine(std::vector<Stage*> stages) : stages_(std::move(stages)), latencies_(), distances_() {
  for (auto& row : latencies_) row.fill(kUnreachable);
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
  struct Waiting {
    size_t index;
    Tick next;
  };
  std::array<Waiting, kMaxStages> slots;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  size_t count = 0;
  for (size_t index = 0; const Stage* stage : stages_) {
    slots[count] = {index++, stage->next_tick()};
    count += slots[count].next != kNoTick ? 1 : 0;
  }
  const std::span<const Waiting> waiting(slots.data(), count);
  for (const Waiting& stage : waiting) {
    Tick until = kNoTick;
    for (const Waiting& other : waiting)
      until = std::min(until, other.next + distances_[stage.index][other.index]);
    if (stage.next < until) return {stages_[stage.index], until};
  }
  return {};
}

void Engine::rewind() {
  for (Stage* stage : stages_) stage->rewind();
}

}  // namespace memwarp
