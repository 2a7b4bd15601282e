#pragma once

#include "common/files.hpp"
#include "validation/probes/probe.hpp"

namespace memwarp {

/// One row of a probe's table.
struct Measurement {
  const Probe* probe = nullptr;
  std::string gpu;
  ProbeInputs inputs;
  std::vector<double> values;  ///< One for each of the probe's outputs.

  /// Such as "read block_threads=64 blocks_per_sm=2". It tells the row from the others of its table and GPU.
  std::string describe() const;
  /// As in GpuConfig::fitted_to.
  std::string identity() const { return gpu + " " + probe->name + " " + describe(); }
};

/// The few dozen points that come with the project.
std::vector<Measurement> builtin_measurements();
/// The probes' tables in a folder. Any of them may be missing.
std::vector<Measurement> load_measurements(const fs::path& folder);
/// A table's text, from those of `rows` that belong to `probe`.
std::string format_table(const Probe& probe, const std::vector<Measurement>& rows);

}  // namespace memwarp
