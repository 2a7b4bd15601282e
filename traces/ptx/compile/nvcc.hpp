#pragma once

#include "traces/ptx/compile/compile_job.hpp"

namespace memwarp::ptx {

/// What the environment adds to nvcc's command line.
struct CompilerEnvironment {
  CompilerEnvironment();

  std::string flags;               ///< NVCC_APPEND_FLAGS and its kin, as lines of NAME=VALUE.
  std::string identity;            ///< Changes when they do, or the folders, or the host's compiler.
  std::vector<fs::path> folders;   ///< Those of CPATH and its kin, and all that the flags may name.
  std::set<std::string> files;     ///< Those that the flags name.
  bool has_host_compiler = false;  ///< nvcc cannot even preprocess without one.
};

/// The output is the file that nvcc made.
Compilation compile_with_nvcc(const CompileJob& job, const std::vector<std::string>& options);

}  // namespace memwarp::ptx
