#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace memwarp {

/// Writes to the file, atomically, or to standard output if `destination` is "-".
void write_output(const std::string& destination, std::string_view text);
/// Fails now, before any long work, if an output could not be written or would overwrite another, or an
/// input.
void check_destinations(const std::vector<std::string>& destinations,
                        const std::vector<std::string>& inputs = {});
/// A line such as "memwarp: warning: ..." on standard error.
void print_message(std::string_view severity, const std::string& text);

/// A bar on standard error. It appears only on a terminal, and only once the work has taken a while.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void update(double share);

 private:
  bool enabled_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace memwarp
