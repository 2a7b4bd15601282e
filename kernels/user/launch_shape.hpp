#pragma once

#include <map>

#include "kernels/user/file_workload.hpp"

namespace memwarp {

/// A launch's sizes, which may be expressions over its macros, its scalars, the block and the grid.
class LaunchSizes {
 public:
  explicit LaunchSizes(const FileLaunch& launch);

  Dim3 grid() { return shape(launch_->grid, "--grid"); }
  Dim3 block() { return shape(launch_->block, "--block"); }
  std::optional<Dim3> cluster();
  int64_t evaluate(std::string_view expression);
  /// The text of the macro or scalar of that name, if it is a plain number.
  std::optional<std::string> number_named(std::string_view name) const;

 private:
  Dim3 shape(const std::string& text, std::string_view flag);
  int64_t value_of(const std::string& name);
  int64_t compute(const std::string& name);

  const FileLaunch* launch_;
  std::map<std::string, std::string, std::less<>> macros_;
  std::map<std::string, std::string, std::less<>> scalars_;
  std::map<std::string, std::optional<int64_t>> known_;  ///< Empty while it is being computed.
};

}  // namespace memwarp
