#pragma once

#include <string>
#include <vector>

namespace memwarp {

/// The folders that PATH lists.
std::vector<std::string> program_folders();
/// The first file of this name in `folders` that can be run. Empty if there is none.
std::string find_in_folders(const std::string& name, const std::vector<std::string>& folders);

/// The one that MEMWARP_PYTHON names, or else `python3`. Empty if there is none.
std::string find_python();

struct ProcessResult {
  bool succeeded = false;
  std::string output;  ///< Standard output and standard error together.
};

/// Runs a program with this one's input, output and environment, and with `variables` ("NAME=VALUE") on top.
/// With `output_to_errors`, what it prints goes to standard error. Returns its exit status, or minus the
/// signal that ended it. A file that an argument names counts as an input.
int run_attached(const std::vector<std::string>& arguments, const std::vector<std::string>& variables,
                 bool output_to_errors);

/// Runs the program at `arguments[0]`, with no shell and no input, and waits for it.
ProcessResult run_process(const std::vector<std::string>& arguments,
                          const std::vector<std::string>& variables = {});

/// Prints a warning about this computer's set-up, unless this process, or the one that ran it attached, has.
void warn_once(const std::string& text);

}  // namespace memwarp
