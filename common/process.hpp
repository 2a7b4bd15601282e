#pragma once

#include <string>
#include <vector>

namespace memwarp {

struct ProcessResult {
  bool succeeded = false;
  std::string output;  ///< Standard output and standard error together.
};

/// Runs the program at `arguments[0]`, with no shell and no input, and waits for it.
ProcessResult run_process(const std::vector<std::string>& arguments);

}  // namespace memwarp
