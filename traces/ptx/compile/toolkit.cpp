#include "traces/ptx/compile/toolkit.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>
#include "common/process.hpp"

namespace memwarp::ptx {
namespace {

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

std::vector<fs::path> candidate_homes() {
  if (const char* only = std::getenv("MEMWARP_CUDA_HOME")) return {only};
  std::vector<fs::path> homes;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const char* home = std::getenv(variable)) homes.emplace_back(home);
  }
  homes.emplace_back(MEMWARP_BUILD_CUDA_HOME);
  homes.emplace_back("/usr/local/cuda");
  for (const std::string& folder : program_folders()) homes.push_back(fs::path(folder).parent_path());
  return homes;
}

fs::path find_nvrtc(const fs::path& home) {
  for (const char* folder : {"lib64", "lib", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu"}) {
    for (const char* name : {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"}) {
      if (is_present(home / folder / name)) return home / folder / name;
    }
  }
  return {};
}

/// NVIDIA ships it apart from the compilers, so a toolkit may well lack it.
fs::path find_nvdisasm(const fs::path& home) {
  std::vector<std::string> folders{home / "bin", MEMWARP_BUILD_NVDISASM_FOLDER};
  std::erase(folders, "");
  std::ranges::copy(program_folders(), std::back_inserter(folders));
  return find_in_folders("nvdisasm", folders);
}

Toolkit locate() {
  for (const fs::path& home : candidate_homes()) {
    if (home.empty() || !is_present(home / "bin/ptxas")) continue;
    Toolkit toolkit{.ptxas = home / "bin/ptxas", .nvrtc = find_nvrtc(home), .nvdisasm = find_nvdisasm(home)};
    if (is_present(home / "bin/nvcc")) toolkit.nvcc = home / "bin/nvcc";
    for (const char* folder : {"include", "include/cccl"}) {
      if (is_present(home / folder)) toolkit.include_folders.push_back(home / folder);
    }
    for (const fs::path& tool : {toolkit.ptxas, toolkit.nvcc, toolkit.nvrtc}) {
      if (tool.empty()) continue;
      toolkit.identity += fmt::format("{} {} {}\n", tool.string(), fs::file_size(tool),
                                      fs::last_write_time(tool).time_since_epoch().count());
    }
    return toolkit;
  }
  return {};
}

}  // namespace

const Toolkit& find_toolkit() {
  static const Toolkit toolkit = locate();
  return toolkit;
}

}  // namespace memwarp::ptx
