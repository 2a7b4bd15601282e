#pragma once

#include "sim/llm/model_config.hpp"
#include "sim/llm/model_shape.hpp"

namespace memwarp {

/// A language model as it was downloaded.
struct Model {
  /// From a config.json, or from whatever a Checkpoint takes. A folder need not have its weights.
  static Model load(const fs::path& path);

  ModelConfig config;
  ModelShape shape;
  std::unique_ptr<Checkpoint> checkpoint;  ///< Null if there is only the config.
  std::vector<std::string> warnings;
};

}  // namespace memwarp
