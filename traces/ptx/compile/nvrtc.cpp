#include "traces/ptx/compile/nvrtc.hpp"

#include <dlfcn.h>
#include <nvrtc.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "common/error.hpp"
#include "common/pipes.hpp"
#include "traces/ptx/compile/macros.hpp"
#include "traces/ptx/compile/toolkit.hpp"

namespace memwarp::ptx {
namespace {

constexpr std::array kStoodInFor{"assert.h", "cassert",  "cfloat",         "climits",
                                 "cmath",    "cstddef",  "cstdint",        "cstdio",
                                 "float.h",  "limits.h", "math.h",         "stddef.h",
                                 "stdint.h", "stdio.h",  "cuda_runtime.h", "device_launch_parameters.h"};

/// Loaded on first use: it takes longer than a whole run whose kernels are in the cache.
void* library() {
  static void* const handle = [] {
    const fs::path& path = find_toolkit().nvrtc;
    // NVRTC finds its built-ins by name alone, which fails in a toolkit that the system's loader does not
    // know.
    for (const fs::directory_entry& entry : fs::directory_iterator(path.parent_path())) {
      if (entry.path().filename().string().starts_with("libnvrtc-builtins.so."))
        dlopen(entry.path().c_str(), RTLD_LAZY);
    }
    return dlopen(path.c_str(), RTLD_LAZY);
  }();
  if (handle == nullptr) throw InputError("cannot load {}", find_toolkit().nvrtc.string());
  return handle;
}

#define MEMWARP_NVRTC(function) reinterpret_cast<decltype(&(function))>(dlsym(library(), #function))

template <class GetSize, class Get>
std::string read_text(nvrtcProgram program, GetSize get_size, Get get) {
  size_t size = 0;
  get_size(program, &size);
  std::string text(size, '\0');
  get(program, text.data());
  text.resize(text.find_last_not_of('\0') + 1);
  return text;
}

/// The listing has a line `L 1 "FILE" 1` wherever the preprocessor entered a file.
void add_entered_files(const fs::path& listing, Compilation& result) {
  constexpr std::string_view kBefore = "L 1 \"";
  constexpr std::string_view kAfter = "\" 1";
  std::ifstream lines(listing);
  bool is_listed = false;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(kBefore) || !line.ends_with(kAfter)) continue;
    is_listed = true;
    const std::string name = line.substr(kBefore.size(), line.size() - kBefore.size() - kAfter.size());
    if (name.starts_with('/')) result.headers.insert(name);
    if (std::ranges::count(kStoodInFor, name) != 0) result.stand_ins.insert(name);
  }
  if (is_listed || !result.succeeded) return;
  result.succeeded = false;
  result.log = "this NVRTC does not tell which headers it read";
}

}  // namespace

Compilation compile_with_nvrtc(const CompileJob& job) {
  // In memory, for a full disk would cut the listing short without a word.
  const FileHandle listing(fdopen(memfd_create("listing", MFD_CLOEXEC), "rb"));
  if (!listing) throw InputError("cannot start NVRTC: {}", std::strerror(errno));
  const std::string listing_path = path_of_open_file(listing);
  std::vector<std::string> options{"-arch=" + job.target, job.debug_flag, "-std=c++20", kMixedToolkit,
                                   "-Xcudafe=--list=" + listing_path};
  for (const auto* folders : {&job.include_folders, &find_toolkit().include_folders}) {
    for (const fs::path& folder : *folders) options.push_back("-I" + folder.string());
  }
  const std::string name = job.source_path();
  const std::string text = with_macros(job.source);
  std::vector<const char*> option_pointers;
  option_pointers.reserve(options.size());
  for (const std::string& option : options) option_pointers.push_back(option.c_str());
  const std::string stand_in(embedded_standard_headers().front().text);
  const std::vector<const char*> headers(kStoodInFor.size(), stand_in.c_str());

  nvrtcProgram program = nullptr;
  MEMWARP_NVRTC(nvrtcCreateProgram)(&program, text.c_str(), name.c_str(), kStoodInFor.size(), headers.data(),
                                    kStoodInFor.data());
  Compilation result;
  result.succeeded = MEMWARP_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(options.size()),
                                                        option_pointers.data()) == NVRTC_SUCCESS;
  result.log = read_text(program, MEMWARP_NVRTC(nvrtcGetProgramLogSize), MEMWARP_NVRTC(nvrtcGetProgramLog));
  if (result.succeeded)
    result.output = read_text(program, MEMWARP_NVRTC(nvrtcGetPTXSize), MEMWARP_NVRTC(nvrtcGetPTX));
  MEMWARP_NVRTC(nvrtcDestroyProgram)(&program);
  add_entered_files(listing_path, result);
  return result;
}

}  // namespace memwarp::ptx
