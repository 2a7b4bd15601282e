#pragma once

#include "validation/calibrate.hpp"
#include "validation/suite/case_results.hpp"

namespace memwarp {

/// What `validate` finds, on the probes' tables and on the suite. Either may be empty.
struct Validation {
  std::vector<Comparison> points;
  std::vector<CaseResult> cases;
};

/// The errors for each GPU and table or suite, after every point if `with_points` is set.
std::string validation_text(const Validation& validation, bool with_points);
std::string calibration_text(const Calibration& calibration);
std::string validation_json(const Validation& validation);
/// One self-contained page, with the suite's plot and one for each series of points.
std::string validation_html(const Validation& validation);
std::string validation_csv(const Validation& validation);

}  // namespace memwarp
