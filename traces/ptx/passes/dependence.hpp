#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "traces/ptx/passes/data_flow.hpp"

namespace memwarp::ptx {

/// The registers whose values come, by any path, from the nodes that `is_origin` picks.
std::vector<bool> trace_from(const Unit& unit, const DataFlow& flow, bool (*is_origin)(const Node&));

/// The `targets`, and the registers that they are computed from without passing through memory.
std::vector<bool> computed_into(const Unit& unit, std::vector<Reg> targets);

/// The registers that a loop's branches are computed from, and how many low bits of each. Not set if anything
/// else, such as memory, has a say.
std::optional<std::map<Reg, int>> steering_bits(const Unit& unit, std::span<const Block> loop);

/// The part of a kernel that decides its trace: its branches and addresses, and what they are computed from.
class AddressSlice {
 public:
  AddressSlice(const Unit& unit, const DataFlow& flow);

  /// Whether loaded data is part of it. If not, nothing else need run to make the trace.
  bool depends_on_data() const { return depends_on_data_; }
  /// Whether the node must run as it is. An access that need not must still be traced.
  bool contains(const Node& node) const;

 private:
  std::vector<bool> needed_;
  bool depends_on_data_ = false;
};

/// Whether the block ends in a loop's branch on one of the `polled` registers.
inline bool polls(const Block& block, const std::vector<bool>& polled) {
  return block.in_loop && !block.retries && block.exit == Block::Exit::kBranch &&
         polled[block.nodes.back().inputs[0]];
}

}  // namespace memwarp::ptx
