#include "traces/ptx/passes/spills.hpp"

#include <algorithm>

#include "traces/ptx/passes/timed_access.hpp"

namespace memwarp::ptx {
namespace {

constexpr uint32_t kStackAlignment = 16;

}  // namespace

SpillArea::SpillArea(const MachineCode& code, Program& program) : program_(&program) {
  uint32_t lowest = UINT32_MAX;
  for (const MachineBlock& block : code.blocks) {
    for (const MachineInstruction& instruction : block.instructions)
      lowest = std::min(lowest, instruction.offset.value_or(lowest));
  }
  start_ =
      int64_t{round_up(program.local_bytes, kStackAlignment)} - lowest / kStackAlignment * kStackAlignment;
}

Node SpillArea::access_for(Unit& unit, const MachineInstruction& instruction) {
  const int64_t offset = start_ + instruction.offset.value_or(0);
  program_->local_bytes =
      std::max(program_->local_bytes,
               round_up(static_cast<uint32_t>(offset + instruction.memory.bytes), kStackAlignment));
  Node node =
      timed_access(instruction.op, {Space::kLocal, instruction.memory.bytes}, unit.constant(0, 64), offset);
  node.source = unit.source_near(instruction.ptx_line);
  return node;
}

}  // namespace memwarp::ptx
