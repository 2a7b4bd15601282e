#include <algorithm>
#include <set>
#include <utility>

#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/passes/passes.hpp"
#include "traces/ptx/passes/timed_access.hpp"

// Each round, the lanes that are left load the old value, and one lane for each address swaps in its new one.
namespace memwarp::ptx {
namespace {

template <class Address>
void choose_winners(const Op& op, Warp& warp) {
  LaneMask winners = 0;
  for_each_bit(warp.lanes, [&](int lane) {
    const auto address = read_lane<Address>(warp.row(op, 1), lane);
    bool wins = true;
    for_each_bit(winners,
                 [&](int other) { wins = wins && read_lane<Address>(warp.row(op, 1), other) != address; });
    winners |= wins ? 1U << lane : 0;
    write_lane<uint32_t>(warp.row(op, 0), lane, wins ? 1 : 0);
  });
}

std::vector<Node> one_round(Unit& unit, Node atomic) {
  const Reg base = atomic.inputs[0];
  const Reg wins = unit.add_register({.bits = 1});
  atomic.guard = wins;
  atomic.guard_negated = false;
  std::vector<Node> nodes{
      timed_access(OpClass::kLoad, {Space::kShared, atomic.memory.bytes}, base, atomic.offset),
      {.handler = unit.registers[base].is_wide() ? choose_winners<uint64_t> : choose_winners<uint32_t>,
       .outputs = {wins},
       .inputs = {base},
       .effect = Effect::kPinned},
      atomic,
      {.inputs = {wins}, .cost = cost_of(OpClass::kBranch), .effect = Effect::kOrdered}};
  for (Node& node : nodes) {
    node.source = atomic.source;
    node.ptx_line = atomic.ptx_line;
  }
  return nodes;
}

}  // namespace

void retry_atomics(Unit& unit, const MachineCode& code) {
  std::set<uint32_t> lines;
  for (const MachineBlock& block : code.blocks) {
    for (const MachineInstruction& instruction : block.instructions) {
      if (instruction.may_need_retry) lines.insert(instruction.ptx_line);
    }
  }
  const size_t count = unit.blocks.size();
  for (size_t index = 0; index < unit.blocks.size(); ++index) {
    Block& block = unit.blocks[index];
    const auto atomic = std::ranges::find_if(block.nodes, [&](const Node& node) {
      return node.has_class(OpClass::kAtomic) && node.memory.space == Space::kShared &&
             node.guard == kNoReg && lines.contains(node.ptx_line);
    });
    if (atomic == block.nodes.end()) continue;
    const auto loop_index = static_cast<uint32_t>(unit.blocks.size());
    Block head{.nodes = {block.nodes.begin(), atomic}, .next = loop_index, .function = block.function};
    Block loop{.nodes = one_round(unit, *atomic),
               .exit = Block::Exit::kBranch,
               .taken = loop_index + 1,
               .next = loop_index,
               .function = block.function,
               .retries = true};
    block.nodes.erase(block.nodes.begin(), atomic + 1);
    Block rest = std::exchange(block, std::move(head));
    unit.blocks.push_back(std::move(loop));
    unit.blocks.push_back(std::move(rest));
  }
  if (unit.blocks.size() != count) order_blocks(unit);
}

}  // namespace memwarp::ptx
