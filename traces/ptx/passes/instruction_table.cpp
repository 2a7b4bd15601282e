#include "traces/ptx/passes/instruction_table.hpp"

#include <algorithm>

namespace memwarp::ptx {

InstructionTable::InstructionTable(const Unit& unit, const DataFlow& flow, KernelCode& code)
    : unit_(&unit), flow_(&flow), code_(&code) {
  code.register_names = static_cast<uint32_t>(unit.registers.size());
}

std::vector<uint32_t> InstructionTable::sources_of(const Node& node) const {
  std::vector<uint32_t> sources;
  node.for_each_use([&](Reg reg) {
    if (const auto alias = aliases_.find(reg); alias != aliases_.end()) {
      sources.insert(sources.end(), alias->second.begin(), alias->second.end());
    } else if (!unit_->registers[reg].invariant) {
      sources.push_back(reg);
    }
  });
  std::ranges::sort(sources);
  sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
  return sources;
}

void InstructionTable::add_node(const Node& node) {
  std::vector<uint32_t> inputs = sources_of(node);
  const auto is_stable = [&](Reg reg) { return flow_->stable[reg]; };
  if (node.cost.empty() && node.handler != nullptr && std::ranges::all_of(node.outputs, is_stable)) {
    for (const Reg output : node.outputs) aliases_[output] = inputs;
    return;
  }
  // An atomic whose result goes unused is a reduction, which nothing waits for.
  std::vector<uint32_t> outputs;
  std::ranges::copy_if(node.outputs, std::back_inserter(outputs),
                       [&](Reg reg) { return !flow_->users[reg].empty() && !node.memory.asynchronous; });
  // What has semaphores works out its addresses by itself, and so is no access to the passes.
  MemoryInfo memory = node.memory;
  if (memory.bytes == 0) memory.bytes = kBulkPieceBytes;
  for (const OpClass op : node.cost.empty() ? cost_of(OpClass::kFolded) : node.cost) {
    code_->instructions.push_back(
        {op, outputs, inputs, has_addresses(op) ? memory : MemoryInfo{}, node.source, node.parameter});
    inputs = outputs;
  }
  if (!node.cost.empty()) code_->instructions.back().operations = node.operations;
}

std::optional<uint32_t> InstructionTable::add_block(const Block& block) {
  const auto first = static_cast<uint32_t>(code_->instructions.size());
  for (const Node& node : block.nodes) add_node(node);
  if (code_->instructions.size() == first) return std::nullopt;
  code_->runs.push_back({first, static_cast<uint32_t>(code_->instructions.size()) - first});
  return static_cast<uint32_t>(code_->runs.size() - 1);
}

}  // namespace memwarp::ptx
