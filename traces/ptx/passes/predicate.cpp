#include <algorithm>
#include <set>

#include "traces/ptx/instructions/basics.hpp"
#include "traces/ptx/passes/data_flow.hpp"
#include "traces/ptx/passes/passes.hpp"

namespace memwarp::ptx {
namespace {

std::set<uint32_t> lines_that_branch(const MachineCode& code) {
  std::set<uint32_t> lines;
  for (const MachineBlock& block : code.blocks) {
    for (const MachineInstruction& instruction : block.instructions) {
      if (instruction.is_conditional_branch()) lines.insert(instruction.ptx_line);
    }
  }
  return lines;
}

bool can_be_guarded(const Node& node) {
  return node.effect == Effect::kNone || (node.memory.bytes != 0 && node.is_traced());
}

class Predicator {
 public:
  explicit Predicator(Unit& unit) : unit_(&unit), flow_(unit), predecessors_(unit.blocks.size()) {
    for (const Block& block : unit.blocks) {
      for (const uint32_t successor : block.successors()) ++predecessors_[successor];
    }
  }

  bool try_to_flatten(Block& head) {
    if (head.nodes.back().cost.empty()) return false;
    const Reg condition = head.nodes.back().inputs[0];
    const bool taken = is_plain_arm(head.taken, condition);
    const bool next = is_plain_arm(head.next, condition);
    const auto after = [&](uint32_t arm) { return unit_->blocks[arm].next; };
    uint32_t join = kNoBlock;
    if (taken && next && after(head.taken) == after(head.next)) {
      join = after(head.next);
    } else if (taken && after(head.taken) == head.next) {
      join = head.next;
    } else if (next && after(head.next) == head.taken) {
      join = head.taken;
    }
    if (join == kNoBlock) return false;

    head.nodes.pop_back();
    if (head.next != join) absorb(head, head.next, condition, true);
    if (head.taken != join) absorb(head, head.taken, condition, false);
    head.exit = Block::Exit::kJump;
    head.taken = kNoBlock;
    head.next = join;
    return true;
  }

 private:
  static std::span<Node> body(Block& arm) {
    return std::span(arm.nodes).first(arm.nodes.size() - (arm.ends_in_jump_node() ? 1 : 0));
  }

  /// Whether the block can run under a predicate.
  bool is_plain_arm(uint32_t index, Reg condition) const {
    Block& arm = unit_->blocks[index];
    return predecessors_[index] == 1 && arm.exit == Block::Exit::kJump &&
           std::ranges::all_of(body(arm), [&](const Node& node) {
             return can_be_guarded(node) && std::ranges::count(node.outputs, condition) == 0;
           });
  }

  /// Adds free nodes for the predicate that holds where both the node's own guard and the arm's do.
  Reg both_guards(Block& head, const Node& node, Reg condition, bool negated) {
    const auto logic = [&](uint32_t operation, Reg a, Reg b) {
      const Reg result = unit_->add_register({.bits = 1});
      head.nodes.push_back({.handler = logic_handler(operation, Type::kPred),
                            .outputs = {result},
                            .inputs = {a, b},
                            .source = node.source});
      return result;
    };
    const auto value = [&](Reg reg, bool opposite) {
      return opposite ? logic(2, reg, unit_->constant(1, 1)) : reg;
    };
    const Reg own = value(node.guard, node.guard_negated);
    return logic(0, own, value(condition, negated));
  }

  void absorb(Block& head, uint32_t index, Reg condition, bool negated) {
    Block& arm = unit_->blocks[index];
    const RegisterSet& needed_later = flow_.live_in[arm.next];
    const RegisterSet& needed_by_other_lanes = flow_.live_in[index == head.next ? head.taken : head.next];
    for (Node& node : body(arm)) {
      const bool lasts = std::ranges::any_of(node.outputs, [&](Reg reg) {
        return reg < needed_later.size() && (needed_later[reg] || needed_by_other_lanes[reg]);
      });
      if (node.guard != kNoReg) {
        node.guard = both_guards(head, node, condition, negated);
        node.guard_negated = false;
        node.clobbers_other_lanes = node.clobbers_other_lanes && !lasts;
      } else if (lasts || node.effect != Effect::kNone) {
        node.guard = condition;
        node.guard_negated = negated;
        node.clobbers_other_lanes = !lasts;
      }
      head.nodes.push_back(std::move(node));
    }
    arm = {.exit = Block::Exit::kEnd};
  }

  Unit* unit_;
  DataFlow flow_;
  std::vector<int> predecessors_;
};

}  // namespace

void predicate_branches(Unit& unit, const MachineCode& code) {
  const std::set<uint32_t> kept = lines_that_branch(code);
  // Each round takes the innermost branches that are left.
  constexpr int kMaxNestedBranches = 8;
  for (int round = 0; round < kMaxNestedBranches; ++round) {
    Predicator predicator(unit);
    bool changed = false;
    for (Block& block : unit.blocks) {
      if (block.exit == Block::Exit::kBranch && !kept.contains(block.nodes.back().ptx_line))
        changed = predicator.try_to_flatten(block) || changed;
    }
    if (!changed) return;
    simplify_control_flow(unit);
    order_blocks(unit);
  }
}

}  // namespace memwarp::ptx
