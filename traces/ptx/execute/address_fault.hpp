#pragma once

#include "traces/ptx/execute/warp.hpp"

namespace memwarp::ptx {

/// Throws the KernelFault for a lane whose address is misaligned or out of bounds.
[[noreturn]] void raise_address_fault(const Op& op, const Warp& warp, int lane, const char* verb, Space space,
                                      uint64_t address);

}  // namespace memwarp::ptx
