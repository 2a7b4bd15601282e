#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/embedded.hpp"
#include "common/process.hpp"

namespace memwarp {

/// The files of traces/ptx/compile/headers.
std::span<const EmbeddedFile> embedded_standard_headers();

namespace ptx {

/// The output is PTX on success, and the compiler's log otherwise.
ProcessResult compile_with_nvrtc(const std::string& name, const std::string& text,
                                 std::vector<std::string> options);

}  // namespace ptx
}  // namespace memwarp
