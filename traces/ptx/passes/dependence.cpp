#include "traces/ptx/passes/dependence.hpp"

#include <algorithm>

namespace memwarp::ptx {
namespace {

bool is_access(const Node& node) { return node.memory.bytes != 0; }

/// Branches, barriers, calls and traps.
bool controls(const Node& node) { return node.effect == Effect::kOrdered && !is_access(node); }

/// The inputs that decide what a node adds to the trace.
std::vector<Reg> steering_inputs(const Node& node) {
  if (!controls(node) && !is_access(node) && node.lane_check == nullptr) return {};
  std::vector<Reg> inputs = node.inputs;
  if (node.lane_check != nullptr) inputs.erase(inputs.begin(), inputs.end() - (node.is_collective ? 1 : 0));
  // An asynchronous copy's second input is its length.
  if (is_access(node)) inputs.resize(node.memory.asynchronous ? 2 : 1);
  if (node.guard != kNoReg) inputs.push_back(node.guard);
  return inputs;
}

bool loads_data(const Node& node) {
  return node.synchronises || node.reads_untraced ||
         (is_access(node) && node.memory.space != Space::kConstant);
}

constexpr int kAllBits = 64;

/// How many low bits of its inputs decide that many of the node's output.
int input_bits_for(const Unit& unit, const Node& node, int bits) {
  if (node.shape == Shape::kAnd) {
    for (const Reg input : node.inputs)
      bits = std::min<int>(bits, std::bit_width(unit.registers[input].constant.value_or(UINT64_MAX)));
    return std::max(bits, 1);
  }
  const bool keeps_to_low_bits = node.shape == Shape::kMove || node.shape == Shape::kAdd ||
                                 node.shape == Shape::kSubtract || node.shape == Shape::kResize;
  return keeps_to_low_bits ? bits : kAllBits;
}

}  // namespace

std::vector<bool> trace_from(const Unit& unit, const DataFlow& flow, bool (*is_origin)(const Node&)) {
  std::vector<const Node*> pending;
  for (const Block& block : unit.blocks) {
    for (const Node& node : block.nodes) {
      if (is_origin(node)) pending.push_back(&node);
    }
  }
  std::vector<bool> reached(unit.registers.size());
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    for (const Reg output : node->outputs) {
      if (!reached[output])
        pending.insert(pending.end(), flow.users[output].begin(), flow.users[output].end());
      reached[output] = true;
    }
  }
  return reached;
}

std::vector<bool> computed_into(const Unit& unit, std::vector<Reg> targets) {
  const std::vector<std::vector<const Node*>> writers = find_writers(unit);
  std::vector<bool> reached(unit.registers.size());
  while (!targets.empty()) {
    const Reg reg = targets.back();
    targets.pop_back();
    if (reached[reg]) continue;
    reached[reg] = true;
    for (const Node* writer : writers[reg]) {
      if (!is_access(*writer)) targets.insert(targets.end(), writer->inputs.begin(), writer->inputs.end());
    }
  }
  return reached;
}

std::optional<std::map<Reg, int>> steering_bits(const Unit& unit, std::span<const Block> loop) {
  std::multimap<Reg, const Node*> writers;
  std::vector<std::pair<Reg, int>> pending;
  for (const Block& block : loop) {
    // A function's loop may rightly be entered twice in the same state.
    if (block.function != 0 || block.exit == Block::Exit::kCall) return std::nullopt;
    if (block.exit == Block::Exit::kBranch || block.exit == Block::Exit::kSwitch)
      pending.emplace_back(block.nodes.back().inputs[0], kAllBits);
    for (const Node& node : block.nodes) {
      for (const Reg output : node.outputs) writers.emplace(output, &node);
    }
  }
  std::map<Reg, int> steering;
  while (!pending.empty()) {
    const Reg reg = pending.back().first;
    const int bits = std::min(pending.back().second, unit.registers[reg].bits);
    pending.pop_back();
    if (steering[reg] >= bits) continue;
    steering[reg] = bits;
    for (auto [entry, end] = writers.equal_range(reg); entry != end; ++entry) {
      const Node& node = *entry->second;
      if (node.effect != Effect::kNone) return std::nullopt;
      node.for_each_use([&](Reg input) { pending.emplace_back(input, input_bits_for(unit, node, bits)); });
    }
  }
  return steering;
}

AddressSlice::AddressSlice(const Unit& unit, const DataFlow& flow) : needed_(unit.registers.size()) {
  const std::vector<bool> loaded = trace_from(unit, flow, loads_data);
  const std::vector<std::vector<const Node*>> writers = find_writers(unit);
  std::vector<Reg> pending;
  for (const Block& block : unit.blocks) {
    for (const Node& node : block.nodes) {
      std::ranges::copy(steering_inputs(node), std::back_inserter(pending));
      // The arguments of printf and assert pass through memory.
      depends_on_data_ = depends_on_data_ || node.prints || node.writes_untraced;
    }
  }
  while (!pending.empty()) {
    const Reg reg = pending.back();
    pending.pop_back();
    if (needed_[reg]) continue;
    needed_[reg] = true;
    depends_on_data_ = depends_on_data_ || loaded[reg];
    for (const Node* writer : writers[reg])
      writer->for_each_use([&](Reg input) { pending.push_back(input); });
  }
}

bool AddressSlice::contains(const Node& node) const {
  return controls(node) || std::ranges::any_of(node.outputs, [&](Reg reg) { return needed_[reg]; });
}

}  // namespace memwarp::ptx
