#pragma once

#include "kernels/formats/stored_format.hpp"
#include "sim/llm/model_config.hpp"
#include "sim/llm/step.hpp"

namespace memwarp {

/// What a config's quantization_config says of the weights.
struct QuantizationConfig {
  /// A `group` takes the place of its own.
  QuantizationConfig(const ModelConfig& config, std::optional<uint64_t> group);

  StoredFormat format;
  std::map<MatrixRole, double> shares;  ///< Of each role's matrices, those that are in `format`.
};

}  // namespace memwarp
