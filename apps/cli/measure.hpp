#pragma once

#include "apps/cli/simulate.hpp"

namespace memwarp {

struct MeasureFlags {
  std::string output;  ///< The folder for `measure probes`.
  bool launch_only = false;
  /// The program's own arguments, with which Nsight Compute runs it again.
  std::vector<std::string> command_line;
};

ExitStatus measure(const SimulateFlags& flags, const MeasureFlags& own);

}  // namespace memwarp
