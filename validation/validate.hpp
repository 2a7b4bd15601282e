#pragma once

#include <functional>

#include "validation/measurements.hpp"

namespace memwarp {

/// A measurement beside its prediction.
struct Comparison {
  Measurement measured;
  std::string gpu;  ///< The config that made the prediction.
  std::vector<double> predicted;
  bool fitted = false;  ///< Whether the config was fitted to this very row.

  /// Signed, as a share of the measurement, or of the whole if that is a share itself.
  double error(size_t output) const {
    return (predicted[output] - measured.values[output]) /
           (measured.probe->gives_shares ? 1 : measured.values[output]);
  }
};

/// The errors of one GPU on one quantity of one table.
struct ErrorSummary {
  static constexpr double kCloseEnough = 0.15;

  std::string gpu;
  const Probe* probe = nullptr;
  size_t output = 0;
  size_t rows = 0;
  size_t fitted_rows = 0;
  double mean = 0;  ///< Of the absolute errors, as are the others.
  std::optional<double> mean_unfitted;
  double worst = 0;
  double share_close = 0;
};

struct Workers {
  int threads = 1;
  /// Called with the share of the work that is done.
  std::function<void(double)> progress;

  void for_each(size_t count, const std::function<void(size_t)>& task) const;
};

using ConfiguredRow = std::pair<const GpuConfig*, const Measurement*>;

std::vector<Comparison> compare(const std::vector<ConfiguredRow>& rows, const Workers& workers);
/// In the order of each GPU's and table's first row.
std::vector<ErrorSummary> summarise(const std::vector<Comparison>& comparisons);

}  // namespace memwarp
