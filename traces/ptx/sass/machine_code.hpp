#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "traces/launch_info.hpp"

/// What ptxas made of a kernel, as far as timing needs it. It is never executed.
namespace memwarp::ptx {

/// R0 to R255, and after them the uniform registers, the predicates and the scoreboards.
constexpr uint32_t kMachineRegisters = 512;

struct MachineInstruction : Instruction {
  uint32_t ptx_line = 0;
  uint32_t opcode = 0;  ///< Equal for equal opcodes of a kernel.
  bool is_guarded = false;
  bool steers = false;             ///< Branches, or tells lanes where to meet.
  bool reaches_memory = false;     ///< Though its class has no addresses: a constant's load, say.
  bool may_need_retry = false;     ///< A compare-and-swap that stands for another atomic.
  std::optional<uint32_t> offset;  ///< Of an access relative to the stack pointer.

  bool is_conditional_branch() const { return op == OpClass::kBranch && is_guarded; }
};

struct MachineBlock {
  std::vector<MachineInstruction> instructions;
  std::vector<uint32_t> predecessors;
  std::optional<uint32_t> loop;  ///< The first block of the innermost loop that it is in.
  uint32_t loop_depth = 0;
  bool loops_back = false;
};

/// The blocks are in the cubin's order. Those that ptxas keeps for rare cases, such as subnormal divisors and
/// diverged shuffles, are left out, and its other subroutines stand where they are called.
struct MachineCode {
  std::vector<MachineBlock> blocks;
  uint32_t register_names = 0;
};

/// From nvdisasm's text. It is an error if that has no such kernel.
MachineCode read_machine_code(std::string_view text, std::string_view symbol, int architecture);

/// Sets each block's loop.
void find_machine_loops(MachineCode& code);
/// Gives a register a new name for each value that it holds, so that a use waits only for what can reach it.
void name_values(MachineCode& code);

}  // namespace memwarp::ptx
