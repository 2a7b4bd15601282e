#include <fmt/core.h>

#include <ranges>
#include <utility>

#include "traces/ptx/instructions/memory.hpp"
#include "traces/ptx/passes/data_flow.hpp"
#include "traces/ptx/passes/passes.hpp"

namespace memwarp::ptx {
namespace {

constexpr uint8_t kWordBytes = 4;

Block& most_crowded_block(Unit& unit) {
  const DataFlow flow(unit);
  Block* crowded = &unit.blocks[unit.entries.front()];
  std::pair<size_t, size_t> highest;
  for (Block& block : unit.blocks) {
    RegisterSet live = flow.live_out(block);
    size_t peak = 0;
    for (const Node& node : std::views::reverse(block.nodes)) {
      step_back(unit, node, live);
      peak = std::max(peak, live.count());
    }
    if (const std::pair pressure{peak, block.nodes.size()}; pressure > highest) {
      highest = pressure;
      crowded = &block;
    }
  }
  return *crowded;
}

}  // namespace

void add_spills(Unit& unit, const KernelResources& resources, Program& program) {
  const size_t stores = ceil_div<size_t>(resources.spill_store_bytes, kWordBytes);
  const size_t loads = ceil_div<size_t>(resources.spill_load_bytes, kWordBytes);
  if (stores + loads == 0) return;
  program.warnings.push_back(
      fmt::format("the kernel spills registers ({} bytes of stores and {} of loads in its code). ptxas does "
                  "not say where, so they are placed where most registers are live",
                  resources.spill_store_bytes, resources.spill_load_bytes));
  const size_t slots = std::max<size_t>(stores, 1);
  const uint32_t first_slot =
      std::exchange(program.local_bytes, program.local_bytes + round_up<uint32_t>(slots * kWordBytes, 16));

  Block& block = most_crowded_block(unit);
  const size_t length = block.nodes.size();
  std::multimap<size_t, Node> additions;
  const auto access = [&](OpClass op, size_t slot) {
    return Node{.handler = (op == OpClass::kLoad ? load_handler : store_handler)(Type::kB32, 1),
                .inputs = {unit.constant(0, 64)},
                .cost = cost_of(op),
                .memory = {Space::kLocal, kWordBytes},
                .offset = static_cast<int64_t>(first_slot + slot % slots * kWordBytes)};
  };
  for (size_t index = 0; index < stores; ++index) {
    additions.emplace(index * length / stores, access(OpClass::kStore, index))
        ->second.inputs.push_back(unit.constant(0, 32));
  }
  for (size_t index = 0; index < loads; ++index) {
    // ptxas reloads a value some way ahead of its use.
    constexpr size_t kLeadNodes = 16;
    const size_t position = index * length / loads;
    const Reg value = unit.add_register({});
    additions.emplace(position, access(OpClass::kLoad, index))->second.outputs.push_back(value);
    additions.emplace(std::min(position + kLeadNodes, length - 1), Node{.inputs = {value}});
  }

  std::vector<Node> nodes;
  for (size_t position = 0; position < length; ++position) {
    for (auto [entry, end] = additions.equal_range(position); entry != end; ++entry) {
      nodes.emplace_back(std::move(entry->second)).source = block.nodes[position].source;
    }
    nodes.push_back(std::move(block.nodes[position]));
  }
  block.nodes = std::move(nodes);
}

}  // namespace memwarp::ptx
