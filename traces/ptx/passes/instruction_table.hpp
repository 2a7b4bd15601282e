#pragma once

#include "traces/ptx/passes/data_flow.hpp"

namespace memwarp::ptx {

/// Expands the nodes' costs into the instructions that the timing model sees.
class InstructionTable {
 public:
  InstructionTable(const Unit& unit, const DataFlow& flow, KernelCode& code);

  /// Blocks must come in their order. Returns the block's run, unless it has no instruction.
  std::optional<uint32_t> add_block(const Block& block);

 private:
  std::vector<uint32_t> sources_of(const Node& node) const;
  void add_node(const Node& node);

  const Unit* unit_;
  const DataFlow* flow_;
  KernelCode* code_;
  /// For the result of a free node, the registers that its users really wait for.
  std::map<Reg, std::vector<uint32_t>> aliases_;
};

}  // namespace memwarp::ptx
