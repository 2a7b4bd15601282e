#pragma once

#include <string>
#include <vector>

#include "common/files.hpp"

namespace memwarp::ptx {

/// The parts of the CUDA toolkit that Memwarp uses. Each is empty if it is missing, and all are if `ptxas`
/// is.
struct Toolkit {
  fs::path ptxas;
  fs::path nvcc;
  fs::path nvrtc;
  fs::path nvdisasm;  ///< From elsewhere, if the toolkit has none.
  std::vector<fs::path> include_folders;
  std::string identity;  ///< Changes when a compiler does, and costs no compiler's start-up to find.
};

/// Looks in MEMWARP_CUDA_HOME alone if that is set. Otherwise in CUDA_HOME, CUDA_PATH, the toolkit that
/// Memwarp was built with, /usr/local/cuda and along PATH.
const Toolkit& find_toolkit();

}  // namespace memwarp::ptx
