#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/study/program_request.hpp"

namespace memwarp {

// A program may end at any moment, so its runtime hands each result over at once. Each process has
// a file in the request's `results`.

/// What became of a process's launches, timed or not.
struct LaunchCensus {
  std::set<std::string> kernels;  ///< In an entry, only the new ones.
  uint64_t matching = 0;          ///< Launches of the kernels that were asked for.
  uint64_t refused = 0;           ///< Further ones, which could not start.
  bool passed_limit = false;      ///< Whether more were chosen than can be timed.
  bool has_exited = false;        ///< By exit(), or by returning from main().
};

class JournalWriter {
 public:
  explicit JournalWriter(fs::path results) : results_(std::move(results)) {}

  /// `news` has one launch at most. One with the `identity` of an earlier one is written as a reference.
  void add(RunResult news, const LaunchCensus& census, const std::string& identity = {});
  /// Says why the program is being stopped. It works on a full disk too, and returns whether it did.
  static bool note_stop(const fs::path& results, const std::string& reason);

 private:
  fs::path results_;
  fs::path file_;  ///< A line for each entry.
  pid_t process_ = 0;
  size_t launches_ = 0;
  std::map<std::string, size_t> written_;  ///< Each identity's first launch.
};

struct ProcessRun {
  RunResult run;
  LaunchCensus census;
};

/// Makes the folder that the processes write to.
void create_journals(const fs::path& results);
/// In the order in which the processes began.
std::vector<ProcessRun> read_journals(const ProgramRequest& request, const GpuConfig& config);
/// Empty unless the runtime stopped a process.
std::string read_stop_reason(const fs::path& results);

}  // namespace memwarp
