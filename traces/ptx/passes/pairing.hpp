#pragma once

#include <optional>
#include <vector>

#include "traces/ptx/passes/placement.hpp"

namespace memwarp::ptx {

/// A node that the timing must see whatever ptxas made of it, because the trace or the block's end rely on
/// it.
struct TimedNode {
  const Node* node;
  size_t block;                  ///< A position in Stretch::blocks.
  std::optional<size_t> access;  ///< Its number among the traced nodes of its block.
  bool ends_block = false;
  bool is_paired = false;
  /// The machine instruction that it is. If there is none, it comes just before this one.
  size_t position = 0;
};

/// The stretch's timed nodes in their order, each with its place among the instructions.
std::vector<TimedNode> pair_nodes(const Unit& unit, const Stretch& stretch);

}  // namespace memwarp::ptx
