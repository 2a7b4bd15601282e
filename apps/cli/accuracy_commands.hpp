#pragma once

#include "apps/cli/simulate.hpp"

namespace memwarp {

/// The command line of `validate` or `calibrate`.
struct AccuracyFlags {
  std::string folder;  ///< Empty for the project's own points.
  std::vector<std::string> gpus;
  std::vector<std::string> settings;
  std::vector<std::string> probes;
  std::string rows_of;
  std::string json;
  std::string csv;
  std::string html;
  std::string output;
  std::optional<double> max_error_pct;
  int threads = 0;
};

ExitStatus validate_command(const AccuracyFlags& flags);
ExitStatus calibrate_command(const AccuracyFlags& flags);

}  // namespace memwarp
