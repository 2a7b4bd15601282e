#pragma once

#include <string>
#include <string_view>

#include "traces/launch_info.hpp"

namespace memwarp {

/// The class, and for an access the space, width and hints, of a SASS opcode such as "LDG.E.64". One that is
/// not known is an integer instruction.
Instruction classify_sass(std::string_view opcode);

/// How much longer than one of fp16 a tensor core's multiply-add of doubles takes. By the data sheets, the
/// A100 and Hopper do them at a 16th of the rate. The others do two a cycle.
constexpr uint32_t double_product_slowdown(int architecture) {
  return architecture == 80 || architecture == 90 ? 16 : 128;
}

/// The lanes whose addresses count. LDSM and STSM take a row from each of 8, 16 or 32.
LaneMask addressing_lanes(std::string_view opcode);

/// Whether it copies from global to shared memory, and so has two addresses. NVBit records each in a line of
/// its own, the shared one first.
inline bool is_copy_to_shared(std::string_view opcode) { return opcode.starts_with("LDGSTS"); }

/// Whether it is an access of 32 bytes a lane, which only GPUs after Hopper make.
bool is_too_wide(std::string_view opcode);

/// An opcode that Accel-Sim times as this instruction, when its addresses lie in `space`.
std::string sass_opcode(const Instruction& instruction, Space space);

}  // namespace memwarp
