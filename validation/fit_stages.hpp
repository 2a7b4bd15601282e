#pragma once

#include "validation/measurements.hpp"

namespace memwarp {

/// A few config values, and the measurements that determine them.
struct FitStage {
  struct Key {
    std::string name;
    double minimum;
    double maximum;
  };

  std::vector<Key> keys;
  std::string probe;
  bool (*suits)(const GpuConfig&, const ProbeInputs&);
  size_t max_rows;  ///< The fit uses this many of the rows that suit, evenly from the first to the last.
};

/// In the order in which they are fitted: a stage's measurements depend little on the values of later ones.
const std::vector<FitStage>& fit_stages();

}  // namespace memwarp
