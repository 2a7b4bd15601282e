#pragma once

#include "traces/ptx/compile/kernel_source.hpp"

namespace memwarp::ptx {

/// "89" for 89, and "90a" for 90, which also has the instructions that only Hopper runs.
std::string architecture_name(int architecture);

/// Tries NVRTC, then nvcc, which is slower but accepts host code. The result is cached.
std::string cuda_to_ptx(const KernelSource& source, int architecture);

}  // namespace memwarp::ptx
