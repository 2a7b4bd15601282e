#pragma once

#include "validation/validate.hpp"

namespace memwarp {

struct Calibration {
  struct Value {
    std::string key;
    std::string probe;
    std::string before;
    std::string after;
    bool determined = false;  ///< If not, the value is as it was.
  };

  GpuConfig config;
  std::vector<Value> values;
  /// Of the rows that were fitted, and of a sample of those left out.
  std::vector<Comparison> comparisons;
};

/// Fits the values of fit_stages() to one GPU's measurements.
Calibration calibrate(const GpuConfig& start, const std::vector<const Measurement*>& rows,
                      const Workers& workers);

/// A config file that starts from `base`, sets `settings` as assumed, and then the fitted values.
std::string calibration_yaml(const Calibration& calibration, const std::string& base,
                             const std::vector<Assignment>& settings);

}  // namespace memwarp
