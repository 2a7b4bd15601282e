#include "sim/llm/model_shape.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "sim/llm/model_config.hpp"

namespace memwarp {
namespace {

constexpr uint64_t kMostOfFew = 1024;
constexpr uint64_t kMostHeadChannels = 256;

enum class LayerKind : uint8_t { kFull, kWindowed, kLinear };

bool lists(const nlohmann::json& layers, uint64_t layer) {
  return layers.is_array() &&
         std::ranges::any_of(layers, [&](const nlohmann::json& one) { return one == layer; });
}

LayerKind listed_kind(const ModelConfig& config, uint64_t layer) {
  const nlohmann::json& types = config.value("layer_types");
  if (!types.is_array() || types.size() <= layer) config.fail("layer_types must list every layer");
  if (types[layer] == "full_attention") return LayerKind::kFull;
  if (types[layer] == "sliding_attention" || types[layer] == "chunked_attention") return LayerKind::kWindowed;
  if (types[layer] != "linear_attention" || !config.has("linear_num_key_heads"))
    config.fail(fmt::format("a layer of the type {:.40} is not modelled", types[layer].dump()));
  return LayerKind::kLinear;
}

LayerKind kind_of(const ModelConfig& config, uint64_t layer) {
  using enum LayerKind;
  if (config.has("layer_types")) return listed_kind(config, layer);
  if (config.has("full_attention_interval"))
    return (layer + 1) % config.size("full_attention_interval") == 0 ? kFull : kLinear;
  if (const nlohmann::json& rotates = config.value("no_rope_layers");
      rotates.is_array() && rotates.size() > layer)
    return rotates[layer] == 0 ? kFull : kWindowed;
  // A pattern is its length, or letters such as "LLLG".
  const nlohmann::json& pattern = config.value("sliding_window_pattern");
  const uint64_t period =
      pattern.is_string() ? pattern.get<std::string>().size() : config.size("sliding_window_pattern", 0);
  return layer < config.size("max_window_layers", 0) || (period != 0 && (layer + 1) % period == 0)
             ? kFull
             : kWindowed;
}

void read_heads(const ModelConfig& config, ModelShape& shape) {
  shape.heads = config.size("num_attention_heads", {}, kMostOfFew);
  if (config.has("kv_lora_rank")) {
    shape.latent = {config.size("kv_lora_rank", {}, 4096), config.size("q_lora_rank", 0),
                    config.size("qk_rope_head_dim", {}, 128), config.size("qk_nope_head_dim", {}, 192),
                    config.size("v_head_dim", {}, 192)};
    return;
  }
  const bool has_one = config.flag("multi_query", false) && !config.flag("new_decoder_architecture", false);
  shape.kv_heads = has_one ? 1 : config.size("num_key_value_heads", shape.heads, shape.heads);
  shape.head_dim = config.size("head_dim", shape.hidden / shape.heads, kMostHeadChannels);
  if (shape.heads % shape.kv_heads != 0 || shape.head_dim == 0 || shape.head_dim > kMostHeadChannels)
    config.fail("the heads must be a multiple of the key and value heads, and have 1 to 256 channels");
  shape.gates_attention = config.flag("attn_output_gate", false);
}

void read_attentions(const ModelConfig& config, ModelShape& shape) {
  const uint64_t window = config.flag("use_sliding_window", true)
                              ? config.size("sliding_window", config.size("attention_chunk_size", 0), 1 << 30)
                              : 0;
  uint64_t windowed = 0;
  for (uint64_t layer = 0; layer < shape.layers; ++layer) {
    const LayerKind kind = kind_of(config, layer);
    windowed += kind == LayerKind::kWindowed && window != 0 ? 1 : 0;
    shape.linear.layers += kind == LayerKind::kLinear ? 1 : 0;
  }
  shape.attentions = {{shape.layers - windowed - shape.linear.layers}, {windowed, window}};
  std::erase_if(shape.attentions, [](const ModelShape::Attention& some) { return some.layers == 0; });
  if (shape.linear.layers == 0) return;
  ModelShape::LinearAttention& linear = shape.linear;
  const uint64_t key_dim = config.size("linear_key_head_dim", {}, kMostOfFew);
  linear.value_heads = config.size("linear_num_value_heads", {}, kMostOfFew);
  linear.keys = config.size("linear_num_key_heads", {}, kMostOfFew) * key_dim;
  linear.values = linear.value_heads * config.size("linear_value_head_dim", {}, kMostOfFew);
  // A matrix in fp32 for each head, and the last inputs of a short convolution in 16 bits.
  linear.state_bytes =
      4 * key_dim * linear.values +
      2 * config.size("linear_conv_kernel_dim", {}, kMostOfFew) * (2 * linear.keys + linear.values);
}

bool has_experts(const ModelConfig& config, uint64_t layer) {
  if (config.has("moe_layers")) return lists(config.value("moe_layers"), layer);
  return layer >= config.size("first_k_dense_replace", 0) && !lists(config.value("mlp_only_layers"), layer) &&
         (layer + 1) % config.size("decoder_sparse_step", config.size("interleave_moe_layer_step", 1)) == 0;
}

void read_feed_forwards(const ModelConfig& config, ModelShape& shape) {
  for (const char* key : {"moe_layers", "mlp_only_layers"}) {
    if (config.value(key).size() > kMostOfFew || (config.has(key) && !config.value(key).is_array()))
      config.fail(fmt::format("{} must be a list of layers", key));
  }
  const uint64_t experts = config.size("num_experts", 0, kMostOfFew);
  const uint64_t usual_width = config.size("intermediate_size", 4 * shape.hidden);
  uint64_t sparse_layers = 0;
  for (uint64_t layer = 0; experts != 0 && layer < shape.layers; ++layer)
    sparse_layers += has_experts(config, layer) ? 1 : 0;
  if (sparse_layers < shape.layers)
    shape.feed_forwards.push_back(
        {shape.layers - sparse_layers, config.size("intermediate_size_mlp", usual_width)});
  if (sparse_layers == 0) return;
  const uint64_t width = config.size("moe_intermediate_size", usual_width);
  shape.feed_forwards.push_back(
      {sparse_layers, width, experts, config.size("num_experts_per_tok", {}, experts)});
  if (const uint64_t shared =
          config.size("shared_expert_intermediate_size", width * config.size("n_shared_experts", 0, 16));
      shared != 0)
    shape.feed_forwards.push_back({.layers = sparse_layers, .width = shared, .is_shared = true});
}

}  // namespace

ModelShape shape_of(const ModelConfig& config) {
  ModelShape shape{.layers = config.size("num_hidden_layers", {}, kMostOfFew),
                   .hidden = config.size("hidden_size", {}, 1 << 17),
                   .vocabulary = config.size("vocab_size"),
                   .learned_positions = config.size("max_position_embeddings", 0),
                   .is_gated = config.flag("gated_mlp", true),
                   .ties_embeddings = config.flag("tie_word_embeddings", false)};
  if (config.size("word_embed_proj_dim", shape.hidden) != shape.hidden)
    config.fail("embeddings of another width than hidden_size are not modelled");
  read_heads(config, shape);
  read_attentions(config, shape);
  read_feed_forwards(config, shape);
  return shape;
}

}  // namespace memwarp
