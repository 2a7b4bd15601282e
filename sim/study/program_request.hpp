#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "sim/study/run_timing.hpp"

namespace memwarp {

/// What `exec` asks of the stand-in runtime in a program. It travels in a file that this variable names.
struct ProgramRequest {
  static constexpr const char* kVariable = "MEMWARP_EXEC_REQUEST";
  /// This one holds the process id of `exec`, which also keeps `results` locked for as long as it lives.
  static constexpr const char* kProcessVariable = "MEMWARP_EXEC_PROCESS";
  /// Later launches run, and are not timed.
  static constexpr size_t kMaxTimedLaunches = 10'000;

  std::string name;
  std::string gpu;
  std::vector<Assignment> settings;  ///< Of the config.
  RunOptions options;
  std::string kernel;           ///< Only kernels whose names hold this are timed.
  std::set<uint64_t> launches;  ///< Which of their launches are, counted from 0. Empty is all.
  fs::path results;             ///< A folder.

  void save(const fs::path& file) const;
  static ProgramRequest load(const fs::path& file);
};

}  // namespace memwarp
