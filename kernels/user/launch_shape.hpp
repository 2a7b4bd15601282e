#pragma once

#include "kernels/user/file_workload.hpp"

namespace memwarp {

/// The grid and the block. Both may be expressions over the macros, and the grid over the block too.
std::pair<Dim3, Dim3> launch_shape(const FileLaunch& launch);
std::optional<Dim3> cluster_shape(const FileLaunch& launch);

}  // namespace memwarp
