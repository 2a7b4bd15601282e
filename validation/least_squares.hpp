#pragma once

#include <functional>
#include <vector>

namespace memwarp {

/// A positive value to be fitted.
struct Unknown {
  double value;
  double minimum;
  double maximum;
  bool determined = true;
};

using Residuals = std::function<std::vector<double>(const std::vector<double>& values)>;

/// Minimises the squared residuals within the bounds, by Levenberg-Marquardt steps on the values' logarithms.
/// A value that the residuals do not fix to within about a factor of 1.5, or that would end on a bound, is
/// marked, and left as it was.
void fit_least_squares(std::vector<Unknown>& unknowns, const Residuals& residuals);

}  // namespace memwarp
