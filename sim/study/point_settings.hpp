#pragma once

#include "sim/study/plan.hpp"

namespace memwarp {

/// A point's settings, the plan's and then its case's, by what they are for. "gpu" itself is left out.
struct PointSettings {
  std::vector<Assignment> of_workload;
  std::vector<Assignment> of_config;  ///< Without the prefix "gpu.".
  std::vector<Assignment> of_config_as_given;
};

PointSettings settings_of(const Plan& plan, size_t point);

}  // namespace memwarp
