#include <algorithm>
#include <ranges>

#include "traces/ptx/instructions/basics.hpp"
#include "traces/ptx/passes/data_flow.hpp"
#include "traces/ptx/passes/passes.hpp"

namespace memwarp::ptx {
namespace {

Reg original(const DataFlow& flow, Reg reg) {
  while (flow.definition[reg] != nullptr && flow.definition[reg]->shape == Shape::kMove &&
         flow.stable[flow.definition[reg]->inputs[0]]) {
    reg = flow.definition[reg]->inputs[0];
  }
  return reg;
}

int64_t signed_value(const Register& constant) {
  const uint64_t bits = constant.constant.value_or(0);
  return constant.is_wide() ? static_cast<int64_t>(bits) : static_cast<int32_t>(bits);
}

/// Moves constants out of a memory node's base register and into its offset.
void fold_address(const Unit& unit, const DataFlow& flow, Reg zero, Node& node) {
  Reg& base = node.inputs[0];
  const auto add_to_offset = [&](uint64_t addend) {
    node.offset = static_cast<int64_t>(node.offset + addend);
  };
  while (flow.definition[base] != nullptr && flow.definition[base]->shape == Shape::kAdd) {
    Reg variable = original(flow, flow.definition[base]->inputs[0]);
    Reg constant = original(flow, flow.definition[base]->inputs[1]);
    if (!unit.registers[constant].constant) std::swap(variable, constant);
    if (!unit.registers[constant].constant || !flow.stable[variable]) break;
    add_to_offset(signed_value(unit.registers[constant]));
    base = variable;
  }
  if (const Register& reg = unit.registers[base]; reg.constant) {
    add_to_offset(*reg.constant);
    if (!reg.is_wide()) node.offset = static_cast<uint32_t>(node.offset);
    base = zero;
  }
}

class Folder {
 public:
  Folder(Unit& unit, uint64_t constant_space_bytes)
      : unit_(&unit),
        zero_(unit.constant(0, 64)),
        flow_(unit),
        constant_space_bytes_(constant_space_bytes),
        known_(unit.registers.size()) {
    for (Reg reg = 0; reg < known_.size(); ++reg) known_[reg] = unit.registers[reg].constant.has_value();
  }

  void fold(Block& block) {
    computed_.clear();
    loaded_.clear();
    for (Node& node : block.nodes) fold(node);
  }

 private:
  /// What makes two nodes give the same value.
  using Identity = std::tuple<uintptr_t, uint32_t, int64_t, Space, std::vector<Reg>>;

  /// Turns a node that repeats an earlier one of its block into a copy of that one's result.
  void reuse_earlier(Node& node) {
    if (node.effect > Effect::kRead && (node.effect != Effect::kPinned || node.memory.bytes != 0))
      loaded_.clear();
    const auto is_stable = [&](Reg reg) { return flow_.stable[reg]; };
    if (node.effect > Effect::kRead || node.shape == Shape::kMove || node.outputs.size() != 1 ||
        !is_stable(node.outputs[0]) || !std::ranges::all_of(node.inputs, is_stable))
      return;
    const Identity identity{reinterpret_cast<uintptr_t>(node.handler), node.mode, node.offset,
                            node.memory.space, node.inputs};
    const Reg earlier =
        (node.effect == Effect::kRead ? loaded_ : computed_).emplace(identity, node.outputs[0]).first->second;
    if (earlier == node.outputs[0]) return;
    node = {.handler = move_handler(unit_->registers[earlier].is_wide() ? Type::kB64 : Type::kB32),
            .outputs = node.outputs,
            .inputs = {earlier},
            .shape = Shape::kMove,
            .source = node.source};
  }

  void fold(Node& node) {
    for (Reg& input : node.inputs) input = original(flow_, input);
    if (node.guard != kNoReg) node.guard = original(flow_, node.guard);
    if (node.memory.bytes != 0) fold_address(*unit_, flow_, zero_, node);
    if (node.adds && node.memory.atomic == AtomicKind::kInteger && unit_->registers[node.inputs[0]].invariant)
      node.memory.atomic = AtomicKind::kWarpSum;
    reuse_earlier(node);
    // A constant at a fixed address is an operand, and needs no load.
    if (is_fixed_constant(node)) {
      node.cost = cost_of(OpClass::kIntegerAdd, ceil_div<size_t>(node.memory.bytes, 4));
      node.effect = Effect::kNone;
      node.invariant = true;
    }
    if (node.effect != Effect::kNone ||
        !std::ranges::all_of(node.outputs, [&](Reg reg) { return flow_.stable[reg]; }))
      return;

    const bool from_known = !node.invariant && !node.inputs.empty() &&
                            std::ranges::all_of(node.inputs, [&](Reg reg) { return known_[reg]; });
    const bool from_invariants = !node.inputs.empty() && std::ranges::all_of(node.inputs, [&](Reg reg) {
      return unit_->registers[reg].invariant;
    });
    node.invariant = node.invariant || from_known || (from_invariants && node.cost.empty());
    if (!node.invariant) return;
    for (const Reg output : node.outputs) {
      unit_->registers[output].invariant = true;
      known_[output] = from_known;
    }
    unit_->preamble.push_back(node);
  }

  bool is_fixed_constant(const Node& node) const {
    const auto address = static_cast<uint64_t>(node.offset);
    return node.effect == Effect::kRead && node.memory.space == Space::kConstant && node.inputs[0] == zero_ &&
           address % node.memory.bytes == 0 && address < constant_space_bytes_ &&
           address + node.memory.bytes <= constant_space_bytes_;
  }

  Unit* unit_;
  Reg zero_;
  DataFlow flow_;
  uint64_t constant_space_bytes_;
  std::map<Identity, Reg> computed_;
  std::map<Identity, Reg> loaded_;
  std::vector<bool> known_;  ///< Computed from constants alone, as ptxas would while compiling.
};

void remove_unused(Unit& unit) {
  for (bool changed = true; changed;) {
    changed = false;
    std::vector<int> uses(unit.registers.size());
    for (const Block& block : unit.blocks) {
      for (const Node& node : block.nodes) node.for_each_use([&](Reg reg) { ++uses[reg]; });
    }
    const auto is_needed = [&](Reg reg) { return uses[reg] > 0 && !unit.registers[reg].invariant; };
    for (Block& block : std::views::reverse(unit.blocks)) {
      std::vector<Node> kept;
      for (Node& node : std::views::reverse(block.nodes)) {
        if ((node.effect != Effect::kNone && node.effect != Effect::kRead) ||
            std::ranges::any_of(node.outputs, is_needed)) {
          kept.push_back(std::move(node));
          continue;
        }
        node.for_each_use([&](Reg reg) { --uses[reg]; });
        changed = true;
      }
      block.nodes.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
    }
  }
}

}  // namespace

void fold(Unit& unit, uint64_t constant_space_bytes) {
  Folder folder(unit, constant_space_bytes);
  for (Block& block : unit.blocks) folder.fold(block);
  remove_unused(unit);
}

}  // namespace memwarp::ptx
