#pragma once

#include "sim/advice/advice.hpp"

namespace memwarp {

/// A library's kernel has no line of the user's. Its advice is moved to the line of `source` that chooses the
/// kernel, as `cub::DeviceScan::` or `cutlass::gemm::GemmShape` does, and its text keeps the library's line.
void point_at_users_line(Advice& advice, const std::string& source);

}  // namespace memwarp
