#include <algorithm>
#include <map>
#include <utility>

#include "traces/ptx/passes/data_flow.hpp"
#include "traces/ptx/passes/passes.hpp"

namespace memwarp::ptx {
namespace {

/// Expands the nodes' costs. Blocks must come in their order.
class InstructionEstimator {
 public:
  explicit InstructionEstimator(Unit& unit) : unit_(&unit), flow_(unit) {}

  void add_node(const Node& node, std::vector<Instruction>& instructions) {
    std::vector<uint32_t> inputs = sources_of(node);
    const auto is_stable = [&](Reg reg) { return flow_.stable[reg]; };
    if (node.cost.empty() && node.handler != nullptr && std::ranges::all_of(node.outputs, is_stable)) {
      for (const Reg output : node.outputs) aliases_[output] = inputs;
      return;
    }
    // An atomic whose result goes unused is a reduction, which nothing waits for.
    std::vector<uint32_t> outputs;
    std::ranges::copy_if(node.outputs, std::back_inserter(outputs),
                         [&](Reg reg) { return !flow_.users[reg].empty() && !node.memory.asynchronous; });
    for (const OpClass op : node.cost.empty() ? cost_of(OpClass::kFolded) : node.cost) {
      Instruction& instruction = instructions.emplace_back(timed_instruction(node, op));
      instruction.outputs = outputs;
      instruction.inputs = std::exchange(inputs, outputs);
    }
    if (!node.cost.empty()) instructions.back().operations = node.operations;
  }

 private:
  std::vector<uint32_t> sources_of(const Node& node) const {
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

  const Unit* unit_;
  DataFlow flow_;
  /// For the result of a free node, the registers that its users really wait for.
  std::map<Reg, std::vector<uint32_t>> aliases_;
};

}  // namespace

void estimate_instructions(Unit& unit, Program& program) {
  InstructionEstimator estimator(unit);
  for (Block& block : unit.blocks) {
    for (const Node& node : block.nodes) estimator.add_node(node, block.instructions);
  }
  program.code.register_names = static_cast<uint32_t>(unit.registers.size());
}

}  // namespace memwarp::ptx
