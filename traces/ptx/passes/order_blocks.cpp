#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>
#include <set>

#include "traces/ptx/passes/passes.hpp"

// Every block comes after all that can lead to it, back edges apart, and a loop's blocks stay together. Lanes
// that wait at a later block are then joined by the others at the first block common to their paths.
namespace memwarp::ptx {
namespace {

using Blocks = std::vector<uint32_t>;

template <class Change>
void change_targets(Block& block, Change change) {
  for (uint32_t* target : {&block.next, &block.taken}) {
    if (*target != kNoBlock) *target = change(*target);
  }
  for (uint32_t& target : block.table) {
    if (target != kNoBlock) target = change(target);
  }
}

/// The strongly connected components of what `start` reaches within `region`, without the edges back to
/// `start`. They come in topological order, each with the block through which it is first entered at its
/// front.
std::vector<Blocks> components(const Unit& unit, uint32_t start, const std::set<uint32_t>* region) {
  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS> graph(1);
  Blocks found{start};
  std::map<uint32_t, size_t> vertex{{start, 0}};
  for (size_t from = 0; from < found.size(); ++from) {
    for (const uint32_t target : unit.blocks[found[from]].successors()) {
      if (target == start || (region != nullptr && !region->contains(target))) continue;
      const auto [entry, added] = vertex.try_emplace(target, found.size());
      if (added) found.push_back(target);
      boost::add_edge(from, entry->second, graph);
    }
  }
  std::vector<size_t> component(found.size());
  std::vector<Blocks> ordered(boost::strong_components(graph, component.data()));
  for (size_t index = 0; index < found.size(); ++index)
    ordered[ordered.size() - 1 - component[index]].push_back(found[index]);
  return ordered;
}

/// With one way back, at the loop's end, no lane starts an iteration before all have finished the last.
void give_single_latch(Unit& unit, const Blocks& loop, std::set<uint32_t>& region) {
  const uint32_t header = loop.front();
  const auto loops_back = [&](uint32_t block) {
    return std::ranges::count(unit.blocks[block].successors(), header) != 0;
  };
  if (std::ranges::count_if(loop, loops_back) < 2) return;
  const auto latch = static_cast<uint32_t>(unit.blocks.size());
  for (const uint32_t block : loop)
    change_targets(unit.blocks[block], [&](uint32_t target) { return target == header ? latch : target; });
  unit.blocks.push_back({.next = header, .function = unit.blocks[header].function});
  region.insert(latch);
}

void append_in_order(Unit& unit, uint32_t start, const std::set<uint32_t>* region, Blocks& order) {
  for (const Blocks& component : components(unit, start, region)) {
    if (component.size() == 1) {
      Block& block = unit.blocks[component.front()];
      block.in_loop = region != nullptr || std::ranges::count(block.successors(), component.front()) != 0;
      order.push_back(component.front());
      continue;
    }
    std::set<uint32_t> loop(component.begin(), component.end());
    give_single_latch(unit, component, loop);
    append_in_order(unit, component.front(), &loop, order);
  }
}

}  // namespace

void order_blocks(Unit& unit) {
  // Callees come first, so that lanes inside a call run before those that wait after it.
  Blocks order;
  for (size_t function = unit.entries.size(); function-- > 0;)
    append_in_order(unit, unit.entries[function], nullptr, order);

  Blocks position(unit.blocks.size(), kNoBlock);
  for (uint32_t index = 0; index < order.size(); ++index) position[order[index]] = index;
  std::vector<Block> ordered;
  for (const uint32_t index : order) {
    Block& block = ordered.emplace_back(std::move(unit.blocks[index]));
    change_targets(block, [&](uint32_t target) { return position[target]; });
  }
  unit.blocks = std::move(ordered);
  for (uint32_t& entry : unit.entries) entry = position[entry];
}

}  // namespace memwarp::ptx
