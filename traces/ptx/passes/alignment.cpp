#include "traces/ptx/passes/alignment.hpp"

#include <algorithm>
#include <utility>

namespace memwarp::ptx {
namespace {

LowBits make(int bits, uint64_t value) {
  bits = std::min(bits, LowBits::kTracked);
  return {bits, value & low_bits(bits)};
}

int zeros(LowBits a) { return std::min(a.bits, std::countr_zero(a.residue)); }
LowBits add(LowBits a, LowBits b) { return make(std::min(a.bits, b.bits), a.residue + b.residue); }
LowBits multiply(LowBits a, LowBits b) {
  return make(std::min(a.bits + zeros(b), b.bits + zeros(a)), a.residue * b.residue);
}
LowBits either(LowBits a, LowBits b) {
  return make(std::min({a.bits, b.bits, std::countr_zero(a.residue ^ b.residue)}), a.residue);
}

LowBits evaluate(const Unit& unit, const Node& node, const std::vector<LowBits>& in) {
  switch (node.shape) {
    case Shape::kMove:
    case Shape::kResize:
      return in[0];
    case Shape::kAdd:
      return add(in[0], in[1]);
    case Shape::kSubtract:
      return add(in.size() == 2 ? in[0] : make(LowBits::kTracked, 0), {in.back().bits, -in.back().residue});
    case Shape::kMultiply:
    case Shape::kMultiplyWide:
      return multiply(in[0], in[1]);
    case Shape::kMultiplyAdd:
      return add(multiply(in[0], in[1]), in[2]);
    case Shape::kShiftLeft: {
      const auto count = unit.registers[node.inputs[1]].constant;
      return count ? multiply(in[0], make(LowBits::kTracked, uint64_t{1} << std::min<uint64_t>(*count, 63)))
                   : make(zeros(in[0]), 0);
    }
    case Shape::kAnd:
      return make(std::max({std::min(in[0].bits, in[1].bits), zeros(in[0]), zeros(in[1])}),
                  in[0].residue & in[1].residue);
    case Shape::kOr:
      return make(std::min(in[0].bits, in[1].bits), in[0].residue | in[1].residue);
    case Shape::kLogic:
      return make(std::min(in[0].bits, in[1].bits), in[0].residue ^ in[1].residue);
    default:
      return {};
  }
}

}  // namespace

std::vector<LowBits> find_low_bits(const Unit& unit) {
  // Starting from "not set yet" lets a pointer that a loop advances keep its alignment.
  std::vector<std::optional<LowBits>> known(unit.registers.size());
  for (Reg reg = 0; reg < known.size(); ++reg) {
    if (const auto value = unit.registers[reg].constant) known[reg] = make(LowBits::kTracked, *value);
  }
  bool changed = true;
  std::vector<LowBits> inputs;
  const auto visit = [&](const Node& node) {
    inputs.clear();
    for (const Reg input : node.inputs) {
      if (!known[input] && node.shape != Shape::kOther) return;
      inputs.push_back(known[input].value_or(LowBits{}));
    }
    const LowBits value = evaluate(unit, node, inputs);
    for (const Reg output : node.outputs) {
      const LowBits merged = either(known[output].value_or(value), value);
      changed = changed || known[output] != merged;
      known[output] = merged;
    }
  };
  while (std::exchange(changed, false)) {
    std::ranges::for_each(unit.preamble, visit);
    for (const Block& block : unit.blocks) std::ranges::for_each(block.nodes, visit);
  }
  std::vector<LowBits> result;
  result.reserve(known.size());
  for (const auto& value : known) result.push_back(value.value_or(LowBits{}));
  return result;
}

}  // namespace memwarp::ptx
