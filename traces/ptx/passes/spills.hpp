#pragma once

#include <vector>

#include "traces/ptx/passes/placement.hpp"

namespace memwarp::ptx {

/// Makes the accesses of spills, in a part of local memory that lies after the kernel's own.
class SpillArea {
 public:
  SpillArea(const MachineCode& code, Program& program);

  /// For an instruction that has an offset on the stack, and no node.
  Node access_for(Unit& unit, const MachineInstruction& instruction);

 private:
  Program* program_;
  int64_t start_;  ///< Where the stack's offset zero lies.
};

}  // namespace memwarp::ptx
