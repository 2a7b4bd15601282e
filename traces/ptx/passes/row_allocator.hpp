#pragma once

#include "traces/ptx/passes/data_flow.hpp"

namespace memwarp::ptx {

/// Gives each register a row. Registers that never outlive a block take turns in the same few rows, which
/// keeps a warp's register file within the host's first-level cache.
class RowAllocator {
 public:
  RowAllocator(const Unit& unit, const DataFlow& flow);

  /// Call before asking for the rows of a block's nodes, which must be done in order.
  void begin_block(const Block& block);
  Row row_of(Reg reg);
  /// Frees the rows that no later node of the block needs.
  void end_node(const Node& node);

  bool is_lasting(Reg reg) const { return lasting_[reg]; }
  Row file_bytes() const { return file_bytes_; }

 private:
  const Unit* unit_;
  RegisterSet lasting_;
  std::vector<Row> rows_;
  std::vector<const Node*> last_mention_;
  std::array<std::vector<Row>, 2> free_rows_;  ///< Narrow and wide, so that rows never partly overlap.
  Row file_bytes_ = 0;
};

}  // namespace memwarp::ptx
