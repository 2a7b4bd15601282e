#pragma once

#include "sim/llm/model_weights.hpp"

namespace memwarp {

/// A language model as it was downloaded.
struct Model {
  /// From a config.json, or from whatever a Checkpoint takes. A folder need not have its weights.
  static Model load(const fs::path& path);

  ModelConfig config;
  ModelShape shape;
  std::optional<ModelWeights> stored;  ///< Empty if only the config tells the formats.
  std::vector<std::string> warnings;
};

}  // namespace memwarp
