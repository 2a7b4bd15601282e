#pragma once

#include "validation/calibrate.hpp"

namespace memwarp {

/// The errors for each GPU and table, after every point if `with_points` is set.
std::string validation_text(const std::vector<Comparison>& comparisons, bool with_points);
std::string calibration_text(const Calibration& calibration);
std::string validation_json(const std::vector<Comparison>& comparisons);
/// One self-contained page, with a plot for each series of points.
std::string validation_html(const std::vector<Comparison>& comparisons);
std::string validation_csv(const std::vector<Comparison>& comparisons);

}  // namespace memwarp
