#include "sim/llm/model_shape.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "common/error.hpp"
#include "common/text.hpp"
#include "traces/file/json_text.hpp"

namespace memwarp {
namespace {

using Json = nlohmann::ordered_json;

class Config {
 public:
  Config(Json json, std::string file) : json_(std::move(json)), file_(std::move(file)) {
    if (!json_.is_object()) throw InputError("{}: a model's config is a JSON object", file_);
    // A multimodal model keeps its language model apart.
    if (json_.contains("text_config") && json_["text_config"].is_object())
      json_.update(Json(json_["text_config"]));
  }

  /// Of the first of the keys that is set. Without a fallback, one must be.
  uint64_t size(std::initializer_list<const char*> keys, std::optional<uint64_t> fallback = {},
                uint64_t most = 1 << 22) const {
    for (const char* key : keys) {
      if (!has(key)) continue;
      const Json& value = json_[key];
      const double number = value.is_number() ? value.get<double>() : -1;
      if (number == 0 && fallback) return *fallback;
      if (number < 1 || number > static_cast<double>(most) || number != std::floor(number))
        throw InputError("{}: {} is {}, but must be a whole number from 1 to {}", file_, key,
                         json_text(value, -1).substr(0, 40), with_commas(most));
      return static_cast<uint64_t>(number);
    }
    if (!fallback)
      throw InputError("{}: {} is missing. Is this the config.json of a language model?", file_,
                       *keys.begin());
    return *fallback;
  }
  bool has(const char* key) const { return json_.contains(key) && !json_[key].is_null(); }
  bool flag(const char* key, bool fallback) const {
    return has(key) && json_[key].is_boolean() ? json_[key].get<bool>() : fallback;
  }
  std::string text(const char* key) const {
    return has(key) && json_[key].is_string() ? lower_case(json_[key].get<std::string>()) : "";
  }

 private:
  Json json_;
  std::string file_;
};

constexpr uint64_t kMostOfFew = 1024;

void read_feed_forwards(const Config& config, ModelShape& shape) {
  const uint64_t experts =
      config.size({"num_local_experts", "num_experts", "n_routed_experts"}, 0, kMostOfFew);
  const auto dense_width = [&] {
    return config.size({"intermediate_size", "n_inner"},
                       shape.is_gated ? std::nullopt : std::optional(4 * shape.hidden));
  };
  const uint64_t sparse_layers =
      experts == 0 ? 0
                   : (shape.layers - std::min(config.size({"first_k_dense_replace"}, 0), shape.layers)) /
                         config.size({"decoder_sparse_step"}, 1);
  if (sparse_layers < shape.layers)
    shape.feed_forwards.push_back({shape.layers - sparse_layers, dense_width()});
  if (sparse_layers == 0) return;
  const uint64_t width =
      config.has("moe_intermediate_size") ? config.size({"moe_intermediate_size"}) : dense_width();
  shape.feed_forwards.push_back(
      {sparse_layers, width, experts, config.size({"num_experts_per_tok"}, {}, experts)});
  if (const uint64_t shared =
          config.size({"shared_expert_intermediate_size"}, width * config.size({"n_shared_experts"}, 0, 16));
      shared != 0)
    shape.feed_forwards.push_back({sparse_layers, shared});
}

}  // namespace

ModelShape load_model_shape(fs::path path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) path /= "config.json";
  const Config config(parse_json(read_text_file(path, kMaxModelConfigBytes), path), path);
  if (config.has("kv_lora_rank") || config.flag("is_encoder_decoder", false) ||
      config.text("model_type").find("bert") != std::string::npos)
    throw InputError("{}: latent attention and encoders are not modelled", path.string());

  ModelShape shape{.type = config.text("model_type")};
  const bool is_gpt2 = shape.type == "gpt2" || (shape.type.empty() && config.has("n_embd"));
  shape.layers = config.size({"num_hidden_layers", "n_layer"}, {}, kMostOfFew);
  shape.hidden = config.size({"hidden_size", "n_embd"}, {}, 1 << 17);
  shape.heads = config.size({"num_attention_heads", "n_head"}, {}, kMostOfFew);
  shape.kv_heads = config.size({"num_key_value_heads"}, shape.heads, shape.heads);
  shape.head_dim = config.size({"head_dim"}, shape.hidden / shape.heads, 256);
  shape.vocabulary = config.size({"vocab_size"});
  if (shape.heads % shape.kv_heads != 0 || shape.head_dim == 0 || shape.head_dim > 256)
    throw InputError(
        "{}: the heads must be a multiple of the key and value heads, and have 1 to 256 channels",
        path.string());
  shape.learned_positions = is_gpt2 ? config.size({"n_positions", "n_ctx"}, 1024) : 0;
  shape.window =
      config.flag("use_sliding_window", !config.has("layer_types")) ? config.size({"sliding_window"}, 0) : 0;
  shape.is_gated = !is_gpt2;
  shape.ties_embeddings = config.flag("tie_word_embeddings", is_gpt2 || shape.type.starts_with("gemma"));
  if (config.text("torch_dtype") == "bfloat16" || config.text("dtype") == "bfloat16")
    shape.stored_format = "bf16";
  read_feed_forwards(config, shape);

  const std::set<std::string> known{"gpt2",  "llama",     "mistral", "mixtral",
                                    "qwen2", "qwen2_moe", "qwen3",   "qwen3_moe"};
  if (!known.contains(shape.type))
    shape.warnings.push_back(
        fmt::format("the model's type '{}' is not known, so its layers are taken to be {}'s", shape.type,
                    is_gpt2 ? "GPT-2" : "Llama"));
  return shape;
}

}  // namespace memwarp
