#pragma once

#include "validation/suite/ranges.hpp"

namespace memwarp {

/// Two tables, of times and of the other quantities, with rows for each GPU and suite.
std::string suites_text(const std::vector<CaseResult>& results);
nlohmann::ordered_json suites_json(const std::vector<CaseResult>& results);
/// The margins and the tie, and the check on families that were left out.
std::string ranges_text(const std::vector<DerivedRanges>& all);
/// Predicted against measured times, as SVG: a row for each GPU, with a cold and a warm panel.
std::string suite_plot(const std::vector<CaseResult>& results);

}  // namespace memwarp
