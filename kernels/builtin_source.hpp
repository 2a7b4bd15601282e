#pragma once

#include <fmt/core.h>

#include "common/embedded.hpp"
#include "traces/ptx/compile/kernel_source.hpp"

namespace memwarp {

struct Macro {
  template <class T>
  Macro(std::string_view name, const T& value) : definition(fmt::format("{}={}", name, value)) {}
  std::string definition;
};

/// The .cu and .cuh files of kernels/, named relative to it.
std::span<const EmbeddedFile> embedded_kernels();
/// One of those files, with the others that it includes written into it.
ptx::KernelSource builtin_source(std::string_view file, const std::vector<Macro>& macros = {});

}  // namespace memwarp
