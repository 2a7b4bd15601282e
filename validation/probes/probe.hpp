#pragma once

#include <map>

#include "common/embedded.hpp"
#include "hwmodels/config/gpu_config.hpp"
#include "kernels/parameters.hpp"

namespace memwarp {

/// What one row of a table asks for.
struct ProbeInputs {
  std::string kernel;  ///< Empty if the probe has only one.
  std::map<std::string, double> numbers;

  uint32_t whole(const std::string& column) const { return static_cast<uint32_t>(numbers.at(column)); }
  bool operator==(const ProbeInputs&) const = default;
};

/// A microbenchmark, and the layout of the table that holds its measurements.
struct Probe {
  struct Column {
    std::string name;
    double minimum;
    double maximum;
    bool is_whole = false;
  };

  std::string name;  ///< The table is NAME.csv.
  std::vector<std::string> kernels;
  std::vector<Column> inputs;
  std::vector<std::string> outputs;
  /// One value for each output.
  std::vector<double> (*predict)(const GpuConfig&, const ProbeInputs&);
  std::string axis;  ///< The input that plots have along x. Empty if there is none.
  /// Whether the outputs are shares of a whole, whose errors are then differences and not ratios.
  bool gives_shares = false;
};

Probe compression_probe();
Probe l2_compression_probe();
Probe l1_strides_probe();
Probe l2_stream_probe();
Probe latency_probe();
Probe launch_probe();
Probe stream_probe();

const std::vector<Probe>& all_probes();

/// The probe kernels and the project's own points, named relative to validation/.
std::span<const EmbeddedFile> embedded_validation_files();

}  // namespace memwarp
