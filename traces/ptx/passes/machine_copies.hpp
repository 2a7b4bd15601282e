#pragma once

#include <span>

#include "traces/ptx/passes/placement.hpp"

namespace memwarp::ptx {

/// How many times the instructions do the work of the blocks.
double count_machine_copies(const Unit& unit, std::span<const uint32_t> blocks,
                            const MachineList& instructions);

/// One copy's share of the instructions: the first of those that repeat, and a like share of the rest.
MachineList share_of_one_copy(const MachineList& instructions, size_t copies);

}  // namespace memwarp::ptx
