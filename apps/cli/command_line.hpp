#pragma once

#include "apps/cli/simulate.hpp"

namespace memwarp {

/// Parses the arguments and runs the command that they name. Errors are thrown.
ExitStatus run_command_line(int argc, char** argv);

}  // namespace memwarp
