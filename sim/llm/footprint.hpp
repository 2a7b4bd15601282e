#pragma once

#include "sim/llm/model_weights.hpp"

namespace memwarp {

/// What a model's weights and caches take.
struct Footprint {
  Footprint(const ModelShape& shape, const ModelWeights& weights, const Format& kv_format, uint64_t sequences,
            uint64_t context);

  /// The one that most weights are in.
  const StoredFormat& main_format() const;

  double parameter_count = 0;
  double weight_bytes = 0;
  double kv_bytes = 0;
  double state_bytes = 0;
  double stored_share = 0;         ///< Of the parameters, those that a checkpoint has.
  ModelWeights::Shares by_format;  ///< Counts of weights.
};

}  // namespace memwarp
