#pragma once

#include <array>

#include "kernels/user/argument_spec.hpp"
#include "kernels/workload.hpp"

namespace memwarp {

/// One launch of a kernel in a .cu or .ptx file, in the words of the command line.
struct FileLaunch {
  std::string kernel;
  std::string grid;
  std::string block;
  std::string cluster;
  std::string shared;
  std::string carveout;
  std::string max_registers;
  std::vector<std::string> defines;
  std::vector<std::string> include_folders;
  std::vector<std::string> arguments;
  std::vector<std::string> offsets;
  std::vector<std::string> dumps;
  std::vector<std::string> expectations;
  std::optional<double> tolerance;
  std::optional<std::string> text;  ///< Of a source that is in no file.

  bool operator==(const FileLaunch&) const = default;
  /// Changes one of kLaunchShape, a scalar, or a macro that is defined or that the file uses. Returns whether
  /// the key is one of those.
  bool try_set(const Assignment& setting, const std::string& path);
  void set(const Assignment& setting, const std::string& path);
};

/// A part of a launch: its key in a study and in `--set`, and its flag.
template <typename Value>
struct LaunchPart {
  const char* key;
  const char* flag;
  Value FileLaunch::* field;
};

constexpr auto kLaunchShape = std::to_array<LaunchPart<std::string>>(
    {{"grid", "--grid", &FileLaunch::grid},
     {"block", "--block", &FileLaunch::block},
     {"cluster", "--cluster", &FileLaunch::cluster},
     {"shared", "--shared", &FileLaunch::shared},
     {"carveout", "--carveout", &FileLaunch::carveout},
     {"max_registers", "--max-registers", &FileLaunch::max_registers}});
/// Without the dumps, which are no part of what is simulated.
constexpr auto kLaunchLists =
    std::to_array<LaunchPart<std::vector<std::string>>>({{"define", "-D", &FileLaunch::defines},
                                                         {"include", "-I", &FileLaunch::include_folders},
                                                         {"arg", "--arg", &FileLaunch::arguments},
                                                         {"offset", "--offset", &FileLaunch::offsets},
                                                         {"expect", "--expect", &FileLaunch::expectations}});

bool is_kernel_file(const std::string& path);
/// All but the arguments' values.
LaunchSpec launch_spec(const std::string& path, const FileLaunch& launch);
/// Checks everything that can be checked without compiling.
WorkloadBuilder file_workload(const std::string& path, const FileLaunch& launch);

}  // namespace memwarp
