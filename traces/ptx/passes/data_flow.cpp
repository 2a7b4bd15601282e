#include "traces/ptx/passes/data_flow.hpp"

#include <ranges>

namespace memwarp::ptx {
namespace {

/// Steps a set of live registers backwards over one node.
void step_back(const Unit& unit, const Node& node, RegisterSet& live) {
  if (!node.keeps_old_values()) {
    for (const Reg reg : node.outputs) live.reset(reg);
  }
  node.for_each_use([&](Reg reg) { live[reg] = !unit.registers[reg].invariant; });
}

}  // namespace

std::vector<std::vector<const Node*>> find_writers(const Unit& unit) {
  std::vector<std::vector<const Node*>> writers(unit.registers.size());
  for (const Block& block : unit.blocks) {
    for (const Node& node : block.nodes) {
      for (const Reg output : node.outputs) writers[output].push_back(&node);
    }
  }
  return writers;
}

RegisterSet DataFlow::live_out(const Block& block) const {
  RegisterSet live(stable.size());
  for (const uint32_t successor : block.successors()) live |= live_in[successor];
  return live;
}

DataFlow::DataFlow(Unit& unit)
    : live_in(unit.blocks.size(), RegisterSet(unit.registers.size())),
      stable(unit.registers.size()),
      definition(unit.registers.size()),
      users(unit.registers.size()) {
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t index = unit.blocks.size(); index-- > 0;) {
      const Block& block = unit.blocks[index];
      RegisterSet live = live_out(block);
      for (const Node& node : std::views::reverse(block.nodes)) step_back(unit, node, live);
      changed = changed || live != live_in[index];
      live_in[index] = std::move(live);
    }
  }

  std::vector<int> writes(unit.registers.size());
  for (Block& block : unit.blocks) {
    for (Node& node : block.nodes) {
      node.for_each_use([&](Reg reg) { users[reg].push_back(&node); });
      for (const Reg reg : node.outputs) {
        writes[reg] += node.keeps_old_values() ? 2 : 1;
        definition[reg] = &node;
      }
    }
  }
  RegisterSet read_before_set(unit.registers.size());
  for (const uint32_t entry : unit.entries) read_before_set |= live_in[entry];
  for (Reg reg = 0; reg < unit.registers.size(); ++reg) {
    stable[reg] = unit.registers[reg].invariant ||
                  (writes[reg] == 1 && !read_before_set[reg] && reg != unit.stack_pointer);
    if (!stable[reg]) definition[reg] = nullptr;
  }
}

}  // namespace memwarp::ptx
