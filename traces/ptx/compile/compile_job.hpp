#pragma once

#include <set>

#include "common/files.hpp"
#include "traces/ptx/compile/kernel_source.hpp"

namespace memwarp::ptx {

/// Beside PyTorch, pip installs compilers and headers of different minor versions.
constexpr const char* kMixedToolkit = "-DCCCL_DISABLE_CTK_COMPATIBILITY_CHECK";

/// What either compiler is asked. Folders are absolute.
struct CompileJob {
  KernelSource source;
  std::string target;   ///< Such as "compute_89".
  fs::path own_folder;  ///< Where the source's `#include "NAME"` looks first. Empty for a built-in one.
  std::vector<fs::path> include_folders;
  std::string debug_flag = "-lineinfo";
  std::vector<fs::path> late_folders;  ///< For nvcc, which looks there after the toolkit's own.

  std::string source_path() const { return own_folder / fs::path(source.name).filename(); }
};

struct Compilation {
  bool succeeded = false;
  std::string log;
  std::string output;
  std::set<std::string> headers;    ///< The absolute paths of those that the compiler read.
  std::set<std::string> stand_ins;  ///< The names of those for which it was given Memwarp's own text.
};

}  // namespace memwarp::ptx
