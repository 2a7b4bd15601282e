#pragma once

#include <string>
#include <vector>

#include "common/files.hpp"

namespace memwarp::ptx {

/// Whether it is a header of the system, the toolkit or PyTorch, which no user edits.
bool is_installed_header(const fs::path& path);
/// The same, or of a library such as CUTLASS or Triton wherever that lies. `name` is as PTX has it.
bool is_library_source(const std::string& name);

/// Whether a compiler's log says that one of PyTorch's headers is missing.
bool misses_pytorch(std::string_view log);
/// What an extension needs of the PyTorch of find_python(). Empty if that has none.
std::vector<fs::path> pytorch_include_folders();

}  // namespace memwarp::ptx
