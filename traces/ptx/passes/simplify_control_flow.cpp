#include <utility>

#include "traces/ptx/passes/passes.hpp"

namespace memwarp::ptx {
namespace {

uint32_t final_target(const Unit& unit, uint32_t target) {
  // The bound is for a loop of nothing but jumps.
  constexpr int kMaxHops = 8;
  for (int hops = 0; target != kNoBlock && hops < kMaxHops; ++hops) {
    const Block& block = unit.blocks[target];
    if (block.exit != Block::Exit::kJump || block.nodes.size() != (block.ends_in_jump_node() ? 1 : 0)) break;
    target = block.next;
  }
  return target;
}

std::vector<int> count_reachable_predecessors(const Unit& unit) {
  std::vector<int> predecessors(unit.blocks.size());
  for (std::vector<uint32_t> pending = unit.entries; !pending.empty();) {
    const uint32_t block = pending.back();
    pending.pop_back();
    if (++predecessors[block] > 1) continue;
    for (const uint32_t successor : unit.blocks[block].successors()) pending.push_back(successor);
  }
  return predecessors;
}

}  // namespace

void simplify_control_flow(Unit& unit) {
  for (Block& block : unit.blocks) {
    // A call keeps the block that it returns to for itself.
    if (block.exit != Block::Exit::kCall) block.next = final_target(unit, block.next);
    block.taken = final_target(unit, block.taken);
  }
  const std::vector<int> predecessors = count_reachable_predecessors(unit);
  for (uint32_t index = 0; index < unit.blocks.size(); ++index) {
    Block& block = unit.blocks[index];
    while (predecessors[index] > 0 && block.exit == Block::Exit::kJump && block.next != index &&
           predecessors[block.next] == 1) {
      if (block.ends_in_jump_node()) block.nodes.pop_back();
      Block follower = std::exchange(unit.blocks[block.next], {.exit = Block::Exit::kEnd});
      std::vector<Node> nodes = std::move(block.nodes);
      nodes.insert(nodes.end(), std::make_move_iterator(follower.nodes.begin()),
                   std::make_move_iterator(follower.nodes.end()));
      block = std::move(follower);
      block.nodes = std::move(nodes);
    }
  }
}

}  // namespace memwarp::ptx
