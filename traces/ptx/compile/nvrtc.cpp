#include "traces/ptx/compile/nvrtc.hpp"

#include <dlfcn.h>
#include <nvrtc.h>

#include <array>

#include "common/error.hpp"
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

}  // namespace

ProcessResult compile_with_nvrtc(const std::string& name, const std::string& text,
                                 std::vector<std::string> options) {
  for (const fs::path& folder : find_toolkit().include_folders) options.push_back("-I" + folder.string());
  std::vector<const char*> option_pointers;
  option_pointers.reserve(options.size());
  for (const std::string& option : options) option_pointers.push_back(option.c_str());
  const std::string stand_in(embedded_standard_headers().front().text);
  const std::vector<const char*> headers(kStoodInFor.size(), stand_in.c_str());

  nvrtcProgram program = nullptr;
  MEMWARP_NVRTC(nvrtcCreateProgram)(&program, text.c_str(), name.c_str(), kStoodInFor.size(), headers.data(),
                                    kStoodInFor.data());
  ProcessResult result;
  result.succeeded = MEMWARP_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(options.size()),
                                                        option_pointers.data()) == NVRTC_SUCCESS;
  result.output =
      result.succeeded
          ? read_text(program, MEMWARP_NVRTC(nvrtcGetPTXSize), MEMWARP_NVRTC(nvrtcGetPTX))
          : read_text(program, MEMWARP_NVRTC(nvrtcGetProgramLogSize), MEMWARP_NVRTC(nvrtcGetProgramLog));
  MEMWARP_NVRTC(nvrtcDestroyProgram)(&program);
  return result;
}

}  // namespace memwarp::ptx
