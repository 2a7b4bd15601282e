#include <algorithm>
#include <ranges>

#include "traces/ptx/passes/data_flow.hpp"
#include "traces/ptx/passes/passes.hpp"

namespace memwarp::ptx {

int estimate_registers(Unit& unit) {
  // For what ptxas keeps beside the values: the stack pointer, addresses, and loads that it starts early.
  constexpr int kSpareRegisters = 12;
  constexpr int kMostRegisters = 255;
  const DataFlow flow(unit);
  const auto words_of = [&](size_t reg) {
    const Register& info = unit.registers[reg];
    return info.invariant || info.bits == 1 ? 0 : info.is_wide() ? 2 : 1;
  };
  int most = 0;
  for (const Block& block : unit.blocks) {
    RegisterSet live = flow.live_out(block);
    int words = 0;
    for (size_t reg = live.find_first(); reg != RegisterSet::npos; reg = live.find_next(reg))
      words += words_of(reg);
    for (const Node& node : std::views::reverse(block.nodes)) {
      most = std::max(most, words);
      for (const Reg output : node.outputs) {
        if (!node.keeps_old_values() && live.test_set(output, false)) words -= words_of(output);
      }
      node.for_each_use([&](Reg input) { words += live.test_set(input) ? 0 : words_of(input); });
    }
  }
  return std::min(most + kSpareRegisters, kMostRegisters);
}

}  // namespace memwarp::ptx
