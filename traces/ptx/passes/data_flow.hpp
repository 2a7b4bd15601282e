#pragma once

#include <boost/dynamic_bitset.hpp>

#include "traces/ptx/lower/ir.hpp"

namespace memwarp::ptx {

using RegisterSet = boost::dynamic_bitset<>;

/// Who defines and who uses each register. The pointers hold until a block's nodes are added to or removed.
struct DataFlow {
  explicit DataFlow(Unit& unit);

  /// Those live at the end of the block.
  RegisterSet live_out(const Block& block) const;

  std::vector<RegisterSet> live_in;
  /// Invariant, or set by one node that comes before every use. It can be reasoned about as in SSA form.
  std::vector<bool> stable;
  std::vector<Node*> definition;  ///< Null unless the register is stable and not invariant.
  std::vector<std::vector<Node*>> users;
};

/// For each register, the nodes that write it.
std::vector<std::vector<const Node*>> find_writers(const Unit& unit);

}  // namespace memwarp::ptx
