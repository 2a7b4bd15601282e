#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace memwarp {

class ModelConfig;

/// The sizes of a decoder-only transformer.
struct ModelShape {
  /// The layers whose attention looks back equally far.
  struct Attention {
    uint64_t layers = 0;
    uint64_t window = 0;  ///< In tokens. Zero is all.

    uint64_t attended(uint64_t context) const { return window == 0 || window > context ? context : window; }
  };
  /// The cache holds one short vector for each token, from which every head's keys and values follow.
  struct Latent {
    uint64_t rank = 0;
    uint64_t query_rank = 0;  ///< Zero if the queries come from one matrix.
    uint64_t rotary_dim = 0;
    uint64_t key_dim = 0;  ///< Without the rotary part.
    uint64_t value_dim = 0;
  };
  /// Layers that keep a state of a fixed size in place of a cache.
  struct LinearAttention {
    uint64_t layers = 0;
    uint64_t keys = 0;  ///< The channels of all heads.
    uint64_t values = 0;
    uint64_t value_heads = 0;
    uint64_t state_bytes = 0;  ///< Of one layer and sequence.
  };
  /// The feed-forward part of some of the layers. A dense one has no experts.
  struct FeedForward {
    uint64_t layers = 0;
    uint64_t width = 0;
    uint64_t experts = 0;
    uint64_t experts_per_token = 0;
    bool is_shared = false;  ///< Dense, beside experts.
  };

  uint64_t layers = 0;
  uint64_t hidden = 0;
  uint64_t heads = 0;
  uint64_t kv_heads = 0;
  uint64_t head_dim = 0;
  uint64_t vocabulary = 0;
  uint64_t learned_positions = 0;  ///< Zero if they are rotary.
  bool is_gated = true;
  bool gates_attention = false;  ///< With as many values as the queries have.
  bool ties_embeddings = false;
  std::vector<Attention> attentions;
  std::optional<Latent> latent;
  LinearAttention linear;
  std::vector<FeedForward> feed_forwards;
};

ModelShape shape_of(const ModelConfig& config);

}  // namespace memwarp
