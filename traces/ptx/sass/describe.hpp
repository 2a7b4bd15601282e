#pragma once

#include "traces/ptx/sass/listing.hpp"
#include "traces/ptx/sass/machine_code.hpp"

namespace memwarp::ptx {

/// What follows from a line's opcode alone.
MachineInstruction describe_opcode(const SassLine& line, int architecture);
/// Adds the registers that it reads and writes, and whatever else follows from its operands.
void describe_operands(const SassLine& line, MachineInstruction& instruction);

}  // namespace memwarp::ptx
