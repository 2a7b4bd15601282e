#pragma once

#include "apps/cli/simulate.hpp"

namespace memwarp {

/// Parses the words that follow the program's name, and runs the command that they name. Errors are thrown. A
/// `caller` has only the commands that need no process of their own.
Answer run_command(std::vector<std::string> words, const Caller* caller = nullptr);

}  // namespace memwarp
