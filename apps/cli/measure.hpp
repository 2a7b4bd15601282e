#pragma once

#include "apps/cli/simulate.hpp"
#include "validation/suite/cases.hpp"

namespace memwarp {

struct MeasureFlags {
  std::string output;  ///< The folder for `measure probes` and `measure suite`.
  bool launch_only = false;
  CaseChoice cases;
  /// The program's own arguments, with which Nsight Compute runs it again.
  std::vector<std::string> command_line;
};

ExitStatus measure(const SimulateFlags& flags, const MeasureFlags& own);

}  // namespace memwarp
