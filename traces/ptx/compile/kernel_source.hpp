#pragma once

#include <optional>
#include <string>
#include <vector>

namespace memwarp::ptx {

/// A file of CUDA C++ or, if its name ends in ".ptx", of PTX.
struct KernelSource {
  std::string name;
  std::string text;
  bool is_file = false;              ///< Whether `name` is a path, beside which headers are looked for.
  std::vector<std::string> defines;  ///< "NAME" or "NAME=VALUE".
  std::vector<std::string> include_folders;
  std::optional<int> max_registers;
};

}  // namespace memwarp::ptx
