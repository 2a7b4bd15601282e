#include "traces/ptx/passes/row_allocator.hpp"

#include <utility>

namespace memwarp::ptx {

RowAllocator::RowAllocator(const Unit& unit, const DataFlow& flow)
    : unit_(&unit),
      lasting_(unit.registers.size()),
      rows_(unit.registers.size(), kNoRow),
      last_mention_(unit.registers.size()) {
  for (const RegisterSet& live : flow.live_in) lasting_ |= live;
  for (Reg reg = 0; reg < unit.registers.size(); ++reg) lasting_[reg] |= unit.registers[reg].invariant;
  lasting_.set(unit.stack_pointer);
}

void RowAllocator::begin_block(const Block& block) {
  for (const Node& node : block.nodes) {
    node.for_each_use([&](Reg reg) { last_mention_[reg] = &node; });
    for (const Reg reg : node.outputs) last_mention_[reg] = &node;
  }
}

Row RowAllocator::row_of(Reg reg) {
  if (rows_[reg] != kNoRow) return rows_[reg];
  const size_t wide = unit_->registers[reg].is_wide() ? 1 : 0;
  if (lasting_[reg] || free_rows_[wide].empty())
    return rows_[reg] = std::exchange(file_bytes_, file_bytes_ + (kRowBytes << wide));
  rows_[reg] = free_rows_[wide].back();
  free_rows_[wide].pop_back();
  return rows_[reg];
}

void RowAllocator::end_node(const Node& node) {
  const auto release = [&](Reg reg) {
    if (lasting_[reg] || last_mention_[reg] != &node || rows_[reg] == kNoRow) return;
    free_rows_[unit_->registers[reg].is_wide() ? 1 : 0].push_back(std::exchange(rows_[reg], kNoRow));
  };
  node.for_each_use(release);
  for (const Reg reg : node.outputs) release(reg);
}

}  // namespace memwarp::ptx
