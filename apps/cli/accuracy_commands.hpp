#pragma once

#include "apps/cli/simulate.hpp"
#include "validation/suite/cases.hpp"

namespace memwarp {

/// The command line of `validate` or `calibrate`.
struct AccuracyFlags {
  std::string folder;  ///< Empty for the project's own measurements.
  std::vector<std::string> gpus;
  std::vector<std::string> settings;
  std::vector<std::string> probes;
  CaseChoice cases;
  std::vector<std::string> saved_results;
  std::string rows_of;
  ReportFlags reports;
  std::string plot;
  std::string ranges;
  std::string output;
  std::optional<double> max_error_pct;
  int threads = 0;
};

ExitStatus validate_command(const AccuracyFlags& flags);
ExitStatus calibrate_command(const AccuracyFlags& flags);

}  // namespace memwarp
