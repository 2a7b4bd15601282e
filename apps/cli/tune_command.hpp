#pragma once

#include "apps/cli/simulate.hpp"

namespace memwarp {

Answer tune_command(const SimulateFlags& flags);

}  // namespace memwarp
