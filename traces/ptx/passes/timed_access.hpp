#pragma once

#include "traces/ptx/lower/ir.hpp"

namespace memwarp::ptx {

/// An access that ptxas has added, in local or shared memory. It is traced, and moves no data.
Node timed_access(OpClass op, MemoryInfo memory, Reg base, int64_t offset);

}  // namespace memwarp::ptx
