#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "common/embedded.hpp"
#include "sim/analysis/launch_result.hpp"

namespace memwarp {

/// How far times were from those measured. A time t with a margin m has the range t / (1 + m) to t * (1 + m).
struct Margins {
  double overall = 0;
  std::map<std::string, double> by_bound;

  /// A bound that no measured kernel had gets the widest.
  double of(const std::string& bound) const;
};

/// What the kernels that were measured on one GPU say of the model's times.
struct TimeErrors {
  std::string gpu;
  int architecture = 0;
  size_t kernels = 0;
  /// Two times that differ by a smaller share cannot be put in order.
  double tie_share = 0;
  Margins cold;
  Margins warm;
};

/// The bound's kind, but "tensor" where the tensor cores are the limit.
std::string bound_class(const LaunchResult& launch);

/// The text of configs/time_errors.json.
std::string format_time_errors(const std::vector<TimeErrors>& gpus);
/// Those of that file, of which there is at least one.
const std::vector<TimeErrors>& shipped_time_errors();
std::span<const EmbeddedFile> embedded_time_errors();

}  // namespace memwarp
