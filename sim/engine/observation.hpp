#pragma once

#include "hwmodels/counting/tally.hpp"
#include "hwmodels/time.hpp"

namespace memwarp {

/// What has been counted of a launch so far.
struct Observation {
  Time time = 0;  ///< Up to which the SMs have run. The levels below keep about a fixed lead.
  Tally tally;
};

}  // namespace memwarp
