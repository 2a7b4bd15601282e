#include "sim/llm/step.hpp"

#include <algorithm>
#include <cmath>

#include "common/bits.hpp"

namespace memwarp {
namespace {

using enum Operation::Kind;

/// All of a step but the attention over the cache.
class StepBuilder {
 public:
  /// `outputs` of the tokens get logits.
  StepBuilder(const ModelShape& shape, uint64_t tokens, uint64_t outputs) : shape_(&shape), tokens_(tokens) {
    if (const uint64_t layers = shape.layers - shape.linear.layers; layers != 0)
      shape.latent ? add_latent_projections(*shape.latent, layers) : add_projections(layers);
    if (shape.linear.layers != 0) add_linear_projections(shape.linear);
    // Two norms and two residual adds in each layer, the embedding and the last norm.
    add_small(shape.hidden, 4 * shape.layers + 2);
    for (const ModelShape::FeedForward& part : shape.feed_forwards) add_feed_forward(part);
    all.push_back({"logits", kProduct, shape.vocabulary, shape.hidden, outputs, 1, 1, MatrixRole::kLogits});
    if (!shape.ties_embeddings)
      all.push_back({"logits", kProduct, shape.vocabulary, shape.hidden, 0, 0, 1, MatrixRole::kEmbedding});
    all.push_back({"small kernels", kElementwise, shape.vocabulary, 0, outputs, 1});
  }

  void add_attention(Operation::Kind kind, uint64_t tokens, uint64_t sequences, uint64_t layers,
                     Operation::Heads heads) {
    all.push_back({.group = "attention",
                   .kind = kind,
                   .rows = tokens,
                   .vectors = sequences,
                   .count = static_cast<double>(layers),
                   .heads = heads});
  }

  /// Each reads and writes a state. An elementwise value stands for six bytes.
  void add_state_updates(uint64_t updates) {
    if (shape_->linear.layers != 0)
      all.push_back({"attention", kElementwise, shape_->linear.state_bytes / 3, 0, updates,
                     static_cast<double>(shape_->linear.layers)});
  }

  std::vector<Operation> all;

 private:
  Operation& add_product(const char* group, uint64_t rows, uint64_t cols, uint64_t count) {
    return all.emplace_back(Operation{group, kProduct, rows, cols, tokens_, static_cast<double>(count),
                                      static_cast<double>(count)});
  }
  void add_projection(uint64_t rows, uint64_t cols, uint64_t count) {
    add_product("projections", rows, cols, count);
  }
  void add_small(uint64_t values, uint64_t count) {
    all.push_back({"small kernels", kElementwise, values, 0, tokens_, static_cast<double>(count)});
  }

  void add_projections(uint64_t layers) {
    const uint64_t queries = shape_->heads * shape_->head_dim;
    const uint64_t keys = shape_->kv_heads * shape_->head_dim;
    add_projection(queries * (shape_->gates_attention ? 2 : 1), shape_->hidden, layers);
    add_projection(keys, shape_->hidden, 2 * layers);
    add_projection(shape_->hidden, queries, layers);
    if (shape_->learned_positions == 0) add_small(queries + keys, layers);
  }

  void add_latent_projections(const ModelShape::Latent& latent, uint64_t layers) {
    const uint64_t heads = shape_->heads;
    if (latent.query_rank != 0) add_projection(latent.query_rank, shape_->hidden, layers);
    add_projection(heads * (latent.key_dim + latent.rotary_dim),
                   latent.query_rank != 0 ? latent.query_rank : shape_->hidden, layers);
    add_projection(latent.rank + latent.rotary_dim, shape_->hidden, layers);
    add_projection(heads * (latent.key_dim + latent.value_dim), latent.rank, layers);
    add_projection(shape_->hidden, heads * latent.value_dim, layers);
    add_small((heads + 1) * latent.rotary_dim, layers);
    add_small(latent.rank, layers * (latent.query_rank != 0 ? 2 : 1));
  }

  void add_linear_projections(const ModelShape::LinearAttention& linear) {
    // Queries, keys, values and a gate; then each head's rates of learning and of forgetting.
    add_projection(2 * (linear.keys + linear.values), shape_->hidden, linear.layers);
    add_projection(2 * linear.value_heads, shape_->hidden, linear.layers);
    add_projection(shape_->hidden, linear.values, linear.layers);
    add_small(2 * linear.keys + linear.values, linear.layers);
    add_small(linear.values, linear.layers);
  }

  void add_feed_forward(const ModelShape::FeedForward& part) {
    add_small(part.width * std::max<uint64_t>(part.experts_per_token, 1), part.layers);
    add_product("feed-forward", part.width, shape_->hidden, (shape_->is_gated ? 2 : 1) * part.layers);
    add_product("feed-forward", shape_->hidden, part.width, part.layers);
    for (Operation& product : std::span(all).last(2))
      product.role = part.experts != 0 ? MatrixRole::kExpert
                     : part.is_shared  ? MatrixRole::kSharedExpert
                                       : MatrixRole::kDense;
    if (part.experts == 0) return;
    // Each token is taken to choose its experts at random.
    const auto experts = static_cast<double>(part.experts);
    const double used =
        experts * (1 - std::pow(1 - static_cast<double>(part.experts_per_token) / experts, tokens_));
    for (Operation& product : std::span(all).last(2)) {
      product.stored *= experts;
      product.matrices = used;
      product.vectors = std::llround(static_cast<double>(tokens_ * part.experts_per_token) / used);
    }
    add_product("feed-forward", part.experts, shape_->hidden, part.layers).role = MatrixRole::kRouter;
    add_small(part.experts, part.layers);
    add_small(shape_->hidden * part.experts_per_token, part.layers);
  }

  const ModelShape* shape_;
  uint64_t tokens_;
};

/// Heads whose keys and values have as many bytes as the latent vector.
Operation::Heads heads_like_latent(const ModelShape& shape, const ModelShape::Latent& latent) {
  const uint64_t channels = (latent.rank + latent.rotary_dim) / 2;
  const uint64_t keys = ceil_div<uint64_t>(channels, 256);
  return {round_up(shape.heads, keys), keys, ceil_div(channels, keys)};
}

}  // namespace

std::vector<Operation> decode_operations(const ModelShape& shape, uint64_t sequences, uint64_t context) {
  StepBuilder step(shape, sequences, sequences);
  Operation::Heads heads = shape.latent ? heads_like_latent(shape, *shape.latent)
                                        : Operation::Heads{shape.heads, shape.kv_heads, shape.head_dim};
  for (const ModelShape::Attention& some : shape.attentions) {
    heads.context = some.attended(context);
    step.add_attention(kAttention, 1, sequences, some.layers, heads);
  }
  step.add_state_updates(sequences);
  return std::move(step.all);
}

std::vector<Operation> prefill_operations(const ModelShape& shape, uint64_t tokens, uint64_t context) {
  const uint64_t own_tokens = std::min(tokens, context);
  const uint64_t sequences = tokens / own_tokens;
  StepBuilder step(shape, tokens, sequences);
  Operation::Heads heads{shape.heads, shape.kv_heads, shape.head_dim};
  if (const auto& latent = shape.latent)
    heads = {shape.heads, shape.heads, (latent->key_dim + latent->rotary_dim + latent->value_dim) / 2};
  for (const ModelShape::Attention& some : shape.attentions) {
    // The step whose tokens see as many keys as a prompt's do on average.
    const uint64_t attended = some.attended(context);
    const uint64_t mean_keys = attended - attended * attended / (2 * context);
    heads.context = std::max(mean_keys + own_tokens / 2, own_tokens);
    heads.window = attended < own_tokens ? attended : 0;
    step.add_attention(kPromptAttention, own_tokens, sequences, some.layers, heads);
  }
  constexpr uint64_t kTokensPerUpdate = 64;
  step.add_state_updates(sequences * ceil_div(own_tokens, kTokensPerUpdate));
  return std::move(step.all);
}

uint64_t vector_parameters(const ModelShape& shape) {
  return (2 * shape.layers + 1 + shape.learned_positions) * shape.hidden;
}

}  // namespace memwarp
