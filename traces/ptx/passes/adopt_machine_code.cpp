#include <algorithm>
#include <map>
#include <utility>

#include "traces/ptx/passes/machine_copies.hpp"
#include "traces/ptx/passes/pairing.hpp"
#include "traces/ptx/passes/passes.hpp"
#include "traces/ptx/passes/spills.hpp"

namespace memwarp::ptx {
namespace {

/// Writes the instructions of one stretch's blocks.
class StretchWriter {
 public:
  StretchWriter(Unit& unit, const Stretch& stretch, SpillArea& spills)
      : unit_(&unit),
        stretch_(&stretch),
        spills_(&spills),
        timed_(pair_nodes(unit, stretch)),
        drafts_(stretch.blocks.size()) {}

  void write() {
    std::multimap<std::pair<size_t, bool>, const TimedNode*> by_position;
    for (const TimedNode& timed : timed_) {
      by_position.emplace(std::pair{timed.position, timed.is_paired}, &timed);
      Draft& draft = drafts_[timed.block];
      draft.end = timed.ends_block && timed.is_paired ? timed.position : std::max(draft.end, timed.position);
    }
    auto next = by_position.begin();
    size_t current = 0;
    for (size_t position = 0; position < stretch_->instructions.size(); ++position) {
      while (current + 1 < drafts_.size() && position > drafts_[current].end) ++current;
      bool is_written = false;
      for (; next != by_position.end() && next->first.first == position; ++next) {
        add_node(*next->second);
        is_written = next->second->is_paired;
      }
      if (!is_written) add_instruction(*stretch_->instructions[position], current);
    }
    for (; next != by_position.end(); ++next) add_node(*next->second);
    for (size_t index = 0; index < drafts_.size(); ++index) finish(drafts_[index], block_at(index));
  }

 private:
  struct Draft {
    size_t end = 0;  ///< The position of its last instruction.
    std::vector<Node> spills;
    std::vector<size_t> spill_places;  ///< In Block::access_order.
    std::optional<Instruction> barrier;
  };

  Block& block_at(size_t index) { return unit_->blocks[stretch_->blocks[index]]; }

  void add_node(const TimedNode& timed) {
    const Node& node = *timed.node;
    Block& block = block_at(timed.block);
    Instruction instruction = timed_instruction(node, node.cost.front());
    instruction.operations = node.operations;
    if (timed.is_paired) {
      const MachineInstruction& machine = *stretch_->instructions[timed.position];
      instruction.inputs = machine.inputs;
      instruction.stall_cycles = machine.stall_cycles;
      if (instruction.op == OpClass::kShuffle) instruction.parameter = machine.parameter;
      if (!has_semaphores(instruction.op)) instruction.outputs = machine.outputs;
    }
    // ptxas has made one load of this and another, so what waits for that one waits for this too.
    if (node.has_class(OpClass::kLoad) && !node.outputs.empty() && !node.memory.asynchronous) {
      std::vector<uint32_t>& loaded = last_loaded_[node.memory.space];
      if (timed.is_paired) loaded = instruction.outputs;
      instruction.outputs = loaded;
    }
    if (timed.access) block.access_order.push_back(static_cast<uint32_t>(*timed.access));
    if (timed.ends_block) {
      drafts_[timed.block].barrier = std::move(instruction);
    } else {
      block.instructions.push_back(std::move(instruction));
    }
  }

  void add_instruction(const MachineInstruction& machine, size_t index) {
    Block& block = block_at(index);
    Instruction& instruction = block.instructions.emplace_back(machine);
    instruction.source = unit_->source_near(machine.ptx_line);
    if (machine.offset) {
      instruction.memory = drafts_[index].spills.emplace_back(spills_->access_for(*unit_, machine)).memory;
      drafts_[index].spill_places.push_back(block.access_order.size());
      block.access_order.push_back(0);
    } else if (has_addresses(machine.op) || machine.op == OpClass::kCopyCommit ||
               machine.op == OpClass::kCopyWait) {
      // With no node it has no addresses, and is only counted.
      instruction.op = OpClass::kUniform;
      instruction.memory = {};
      instruction.parameter = 0;
    }
  }

  /// Spills need no values, so they execute first.
  static void finish(Draft& draft, Block& block) {
    if (draft.barrier) block.instructions.push_back(std::move(*draft.barrier));
    for (uint32_t& access : block.access_order) access += static_cast<uint32_t>(draft.spills.size());
    for (uint32_t spill = 0; spill < draft.spills.size(); ++spill)
      block.access_order[draft.spill_places[spill]] = spill;
    block.nodes.insert(block.nodes.begin(), draft.spills.begin(), draft.spills.end());
    if (std::ranges::is_sorted(block.access_order)) block.access_order.clear();
  }

  Unit* unit_;
  const Stretch* stretch_;
  SpillArea* spills_;
  std::vector<TimedNode> timed_;
  std::vector<Draft> drafts_;
  std::map<Space, std::vector<uint32_t>> last_loaded_;
};

}  // namespace

void adopt_machine_code(Unit& unit, const MachineCode& code, Program& program) {
  SpillArea spills(code, program);
  for (Stretch& stretch : place_machine_code(unit, code)) {
    if (stretch.copies > 1) stretch.instructions = share_of_one_copy(stretch.instructions, stretch.copies);
    StretchWriter(unit, stretch, spills).write();
  }
  program.code.register_names = std::max(code.register_names, 1U);
}

}  // namespace memwarp::ptx
