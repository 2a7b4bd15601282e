#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "apps/cli/simulate.hpp"

namespace memwarp {

/// The command line of `explain`, `compressibility`, `merge`, `diff` or `list`.
struct SmallFlags {
  std::string subject;
  std::vector<std::string> files;
  std::string gpu = "rtx4090";
  std::vector<std::string> settings;
  std::vector<std::string> requirements;
  ReportFlags reports;

  int bytes = 4;
  std::string space = "global";
  std::string block = "32";
  uint32_t warp = 0;
  uint64_t offset = 0;
  std::vector<std::string> defines;
  std::vector<std::string> lane_conditions;

  std::optional<double> max_slowdown;

  std::vector<std::string> tensors;
  bool exact = false;
  int threads = 0;
};

/// The values of --set, each of which must start with "gpu.", without that.
std::vector<Assignment> config_settings(const std::vector<std::string>& settings);

Answer explain_command(const SmallFlags& flags);
Answer compressibility_command(const SmallFlags& flags);
Answer merge_command(const SmallFlags& flags);
Answer diff_command(const SmallFlags& flags);
Answer list_command(const SmallFlags& flags);

}  // namespace memwarp
