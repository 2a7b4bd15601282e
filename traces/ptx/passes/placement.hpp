#pragma once

#include <vector>

#include "traces/ptx/lower/ir.hpp"
#include "traces/ptx/sass/machine_code.hpp"

namespace memwarp::ptx {

using MachineList = std::vector<const MachineInstruction*>;

/// Blocks that always run one after another, as those on both sides of a barrier do.
struct Stretch {
  std::vector<uint32_t> blocks;
  MachineList instructions;  ///< In ptxas's order.
  size_t copies = 1;       ///< How many runs of the stretch those do, where ptxas has unrolled or inlined it.
  size_t most_copies = 1;  ///< The same for the most unrolled of the loops that ptxas has made of it.
};

/// Says which machine instructions run when each part of the unit does.
std::vector<Stretch> place_machine_code(const Unit& unit, const MachineCode& code);

/// Whether both are accesses of one kind, shuffles, barriers or conditional branches. ptxas moves arithmetic
/// from block to block, but leaves these where they were.
bool are_counterparts(const Node& node, const MachineInstruction& instruction);

}  // namespace memwarp::ptx
