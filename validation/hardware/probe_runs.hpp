#pragma once

#include "validation/hardware/stopwatch.hpp"
#include "validation/measurements.hpp"

namespace memwarp {

struct ProbeTables {
  double sm_clock_mhz = 0;  ///< While the probes ran.
  std::vector<Measurement> rows;
};

/// Runs at full size the probes that calibrate() fits to. `gpu` goes in the rows' gpu column.
ProbeTables measure_probes(Device& device, Stopwatch& stopwatch, const std::string& gpu);

}  // namespace memwarp
