#include "traces/ptx/passes/machine_copies.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

namespace memwarp::ptx {
namespace {

/// For each line of PTX, how many instructions of each opcode it has.
using OpcodeCounts = std::map<uint32_t, std::map<uint32_t, size_t>>;

OpcodeCounts count_opcodes(const MachineList& instructions) {
  OpcodeCounts counts;
  for (const MachineInstruction* instruction : instructions)
    ++counts[instruction->ptx_line][instruction->opcode];
  return counts;
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

bool is_shared_access(OpClass op, const MemoryInfo& memory) {
  return (op == OpClass::kLoad || op == OpClass::kStore) && memory.space == Space::kShared;
}

}  // namespace

double count_machine_copies(const Unit& unit, std::span<const uint32_t> blocks,
                            const MachineList& instructions) {
  std::map<uint32_t, std::vector<const Node*>> nodes_by_line;
  double shared_bytes = 0;
  for (const uint32_t block : blocks) {
    for (const Node& node : unit.blocks[block].nodes) {
      if (node.cost.empty()) continue;
      nodes_by_line[node.ptx_line].push_back(&node);
      if (is_shared_access(node.cost.front(), node.memory) && node.memory.bytes != 0)
        shared_bytes += node.memory.bytes;
    }
  }

  // Anchors tell best. Shared accesses are merged, so it is their bytes that tell.
  std::map<uint32_t, double> anchor_copies;
  double machine_shared_bytes = 0;
  for (const MachineInstruction* instruction : instructions) {
    if (is_shared_access(instruction->op, instruction->memory)) {
      machine_shared_bytes += instruction->memory.bytes;
    } else if (const auto nodes = nodes_by_line.find(instruction->ptx_line);
               nodes != nodes_by_line.end() && !instruction->steers) {
      const auto counterparts = std::ranges::count_if(
          nodes->second, [&](const Node* node) { return are_counterparts(*node, *instruction); });
      if (counterparts != 0) anchor_copies[instruction->ptx_line] += 1.0 / static_cast<double>(counterparts);
    }
  }
  std::vector<double> estimates;
  estimates.reserve(anchor_copies.size());
  for (const auto& [line, copies] : anchor_copies) estimates.push_back(copies);
  if (!estimates.empty()) return median_of(estimates);
  if (shared_bytes != 0 && machine_shared_bytes != 0) return machine_shared_bytes / shared_bytes;

  // Otherwise a line is there as often as its rarest opcode, for each time that the blocks have it.
  for (const auto& [line, opcodes] : count_opcodes(instructions)) {
    const auto nodes = nodes_by_line.find(line);
    if (nodes == nodes_by_line.end()) continue;
    const size_t rarest = std::ranges::min(opcodes | std::views::values);
    const Node& first = *nodes->second.front();
    const auto own = std::ranges::count(nodes->second, first.handler, &Node::handler) *
                     std::ranges::count(first.cost, first.cost.front());
    estimates.push_back(std::max(1.0, static_cast<double>(rarest) / static_cast<double>(own)));
  }
  if (estimates.empty()) return 0;
  return unit.blocks[blocks.front()].in_loop || unit.blocks[blocks.front()].function != 0
             ? median_of(estimates)
             : 1;
}

MachineList share_of_one_copy(const MachineList& instructions, size_t copies) {
  OpcodeCounts wanted = count_opcodes(instructions);
  size_t owed = copies / 2;
  for (auto& [line, opcodes] : wanted) {
    for (auto& [opcode, count] : opcodes) {
      owed += count;
      count = owed / copies;
      owed %= copies;
    }
  }
  MachineList share;
  for (const MachineInstruction* instruction : instructions) {
    size_t& left = wanted[instruction->ptx_line][instruction->opcode];
    if (left == 0) continue;
    --left;
    share.push_back(instruction);
  }
  return share;
}

}  // namespace memwarp::ptx
