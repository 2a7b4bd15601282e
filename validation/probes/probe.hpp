#pragma once

#include <map>

#include "common/embedded.hpp"
#include "hwmodels/config/gpu_config.hpp"
#include "kernels/parameters.hpp"
#include "validation/measured_table.hpp"

namespace memwarp {

/// What one row of a table asks for.
struct ProbeInputs {
  std::string kernel;  ///< Empty if the probe has only one.
  std::map<std::string, double> numbers;

  uint32_t whole(const std::string& column) const { return static_cast<uint32_t>(numbers.at(column)); }
  bool operator==(const ProbeInputs&) const = default;
};

/// A row on a GPU with a smaller L2. It behaves much alike, and is far quicker to simulate.
struct Miniature {
  GpuConfig config;
  ProbeInputs inputs;
};

/// Keeps `share` of L2, and of the input `size` if one is named. A share above 1 keeps all.
Miniature shrink(GpuConfig config, ProbeInputs inputs, double share, const std::string& size = "");

/// A microbenchmark, and the layout of the table that holds its measurements.
struct Probe {
  using Column = NumberColumn;

  std::string name;  ///< The table is NAME.csv.
  std::vector<std::string> kernels;
  std::vector<Column> inputs;
  std::vector<std::string> outputs;
  /// One value for each output.
  std::vector<double> (*predict)(const GpuConfig&, const ProbeInputs&);
  std::string axis;  ///< The input that plots have along x. Empty if there is none.
  /// Whether the outputs are shares of a whole, whose errors are then differences and not ratios.
  bool gives_shares = false;
  /// What the search of calibrate() tries values on. No reported figure comes from it. May be null.
  Miniature (*miniature)(const GpuConfig&, const ProbeInputs&) = nullptr;
};

Probe compression_probe();
Probe l2_compression_probe();
Probe l1_strides_probe();
Probe l2_stream_probe();
Probe latency_probe();
Probe launch_probe();
Probe stream_probe();

const std::vector<Probe>& all_probes();

/// The project's own kernels and measurements, named relative to validation/.
std::span<const EmbeddedFile> embedded_validation_files();

}  // namespace memwarp
