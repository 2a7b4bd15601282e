#pragma once

#include "sim/study/time_errors.hpp"
#include "validation/suite/suite_summary.hpp"

namespace memwarp {

/// The ranges that a GPU's real kernels give, and how they do.
struct DerivedRanges {
  struct Check {
    /// The cases whose measured time is in the range that the other families give.
    Score held;
    double median_half_width = 0;  ///< As a share of the predicted time.
  };

  TimeErrors errors;
  Check cold;
  Check warm;
  /// Of the pairs within a family that are no tie, cold and warm, those in the right order.
  Score ordered_beyond_tie;
};

/// One for each GPU. It is an error if one has too few families of real kernels.
std::vector<DerivedRanges> derive_ranges(const std::vector<CaseResult>& results);

}  // namespace memwarp
