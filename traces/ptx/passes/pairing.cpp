#include "traces/ptx/passes/pairing.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace memwarp::ptx {
namespace {

std::vector<TimedNode> find_timed_nodes(const Unit& unit, const Stretch& stretch) {
  std::vector<TimedNode> timed;
  for (size_t index = 0; index < stretch.blocks.size(); ++index) {
    const Block& block = unit.blocks[stretch.blocks[index]];
    size_t accesses = 0;
    for (const Node& node : block.nodes) {
      const bool ends_block =
          block.exit == Block::Exit::kBarrier && &node == &block.nodes.back() && !node.cost.empty();
      if (node.is_traced()) {
        timed.push_back({&node, index, accesses++});
      } else if (ends_block || node.has_class(OpClass::kCopyCommit) || node.has_class(OpClass::kCopyWait)) {
        timed.push_back({&node, index, {}, ends_block});
      }
    }
  }
  return timed;
}

class Pairer {
 public:
  Pairer(const Unit& unit, const Stretch& stretch)
      : instructions_(&stretch.instructions),
        nodes_(find_timed_nodes(unit, stretch)),
        is_taken_(stretch.instructions.size()) {
    for (size_t position = 0; position < instructions_->size(); ++position)
      by_line_[(*instructions_)[position]->ptx_line].push_back(position);
  }

  std::vector<TimedNode> pair() {
    for (TimedNode& timed : nodes_) {
      // A `wgmma` has the line of whatever ptxas put before it.
      if (!timed.node->has_class(OpClass::kGroupTensor))
        take_first(timed, by_line_[timed.node->ptx_line], is_same_kind);
    }
    for (TimedNode& timed : nodes_) take_first(timed, by_line_[timed.node->ptx_line], may_stand_for);
    std::vector<size_t> left;
    for (size_t position = 0; position < is_taken_.size(); ++position) {
      if (!is_taken_[position] && !(*instructions_)[position]->offset) left.push_back(position);
    }
    for (TimedNode& timed : nodes_) take_first(timed, left, is_same_kind);
    place_unpaired();
    return std::move(nodes_);
  }

 private:
  static bool is_same_kind(const Node& node, const MachineInstruction& instruction) {
    const OpClass op = instruction.op;
    return op == OpClass::kCopyCommit || op == OpClass::kCopyWait || op == OpClass::kGroupTensor
               ? node.has_class(op)
               : are_counterparts(node, instruction);
  }

  static bool may_stand_for(const Node& node, const MachineInstruction& instruction) {
    return instruction.reaches_memory && node.is_traced() && is_issued(node.cost.front());
  }

  void take_first(TimedNode& timed, const std::vector<size_t>& positions,
                  bool (*fits)(const Node&, const MachineInstruction&)) {
    if (timed.is_paired || !is_issued(timed.node->cost.front())) return;
    const auto found = std::ranges::find_if(positions, [&](size_t position) {
      return !is_taken_[position] && fits(*timed.node, *(*instructions_)[position]);
    });
    if (found == positions.end()) return;
    is_taken_[*found] = timed.is_paired = true;
    timed.position = *found;
  }

  /// A signal or a wait stands where its line does, and all else follows the node before it.
  void place_unpaired() {
    size_t after_previous = 0;
    size_t after_semaphore = 0;
    std::map<uint32_t, size_t> after_line;
    for (TimedNode& timed : nodes_) {
      const bool has_semaphore = has_semaphores(timed.node->cost.front());
      if (!timed.is_paired) {
        const std::vector<size_t>& own = by_line_[timed.node->ptx_line];
        const auto next = std::ranges::find_if(own, [&](size_t position) {
          const MachineInstruction& instruction = *(*instructions_)[position];
          return position >= after_line[instruction.ptx_line] &&
                 (instruction.reaches_memory || has_addresses(instruction.op) || instruction.outputs.empty());
        });
        timed.position = has_semaphore && next != own.end() ? *next : after_previous;
      }
      // A warp that waited before its own signal would wait for ever.
      if (has_semaphore && timed.position < after_semaphore) {
        timed.position = after_semaphore;
        timed.is_paired = false;
      }
      after_line[timed.node->ptx_line] = after_previous = timed.position + (timed.is_paired ? 1 : 0);
      if (has_semaphore) after_semaphore = after_previous;
    }
  }

  const MachineList* instructions_;
  std::vector<TimedNode> nodes_;
  std::vector<bool> is_taken_;
  std::map<uint32_t, std::vector<size_t>> by_line_;
};

}  // namespace

std::vector<TimedNode> pair_nodes(const Unit& unit, const Stretch& stretch) {
  return Pairer(unit, stretch).pair();
}

}  // namespace memwarp::ptx
