#include "sim/llm/model_config.hpp"

#include <algorithm>
#include <cmath>

#include "common/error.hpp"
#include "common/text.hpp"
#include "common/yaml.hpp"
#include "traces/file/json_text.hpp"

namespace memwarp {
namespace {

using PlainJson = nlohmann::json;

struct Families {
  std::map<std::string, PlainJson> defaults;
  std::map<std::string, std::string> by_gguf_name;
};

const Families& families() {
  static const Families all = [] {
    const EmbeddedFile& file = embedded_model_families().front();
    const std::string name(file.name);
    Families read;
    for (const YamlEntry& row : yaml_entries(parse_yaml(std::string(file.text), name), name)) {
      // Every family may have these.
      PlainJson values{{"layer_types", nullptr}, {"quantization_config", nullptr}, {"dtype", nullptr}};
      for (const YamlEntry& entry : yaml_entries(row.value, name)) {
        if (entry.key == "like") {
          values = read.defaults.at(entry.scalar());
        } else if (entry.key == "gguf") {
          read.by_gguf_name[entry.scalar()] = row.key;
        } else {
          values[entry.key] = entry.value.IsNull() ? PlainJson() : PlainJson::parse(entry.scalar());
        }
      }
      read.defaults[row.key] = values;
    }
    return read;
  }();
  return all;
}

/// A key, and what some families call it.
constexpr std::array kOtherSpellings =
    std::to_array<std::pair<const char*, const char*>>({{"num_hidden_layers", "n_layer"},
                                                        {"hidden_size", "n_embd"},
                                                        {"hidden_size", "n_embed"},
                                                        {"num_attention_heads", "n_head"},
                                                        {"num_key_value_heads", "num_kv_heads"},
                                                        {"intermediate_size", "n_inner"},
                                                        {"intermediate_size", "ffn_hidden_size"},
                                                        {"intermediate_size", "ffn_dim"},
                                                        {"max_position_embeddings", "n_positions"},
                                                        {"num_experts", "num_local_experts"},
                                                        {"num_experts", "n_routed_experts"},
                                                        {"sliding_window_pattern", "_sliding_window_pattern"},
                                                        {"dtype", "torch_dtype"}});

struct GgufKey {
  enum class IfAbsent : uint8_t { kError, kNone, kDefault };
  const char* key;
  const char* in_gguf;
  IfAbsent if_absent = IfAbsent::kDefault;
};

constexpr std::array kGgufKeys =
    std::to_array<GgufKey>({{"num_hidden_layers", "block_count", GgufKey::IfAbsent::kError},
                            {"hidden_size", "embedding_length", GgufKey::IfAbsent::kError},
                            {"num_attention_heads", "attention.head_count", GgufKey::IfAbsent::kError},
                            {"num_key_value_heads", "attention.head_count_kv", GgufKey::IfAbsent::kNone},
                            {"head_dim", "attention.key_length", GgufKey::IfAbsent::kNone},
                            {"sliding_window", "attention.sliding_window", GgufKey::IfAbsent::kNone},
                            {"q_lora_rank", "attention.q_lora_rank", GgufKey::IfAbsent::kNone},
                            {"num_experts", "expert_count", GgufKey::IfAbsent::kNone},
                            {"kv_lora_rank", "attention.kv_lora_rank"},
                            {"intermediate_size", "feed_forward_length"},
                            {"intermediate_size_mlp", "feed_forward_length"},
                            {"max_position_embeddings", "context_length"},
                            {"num_experts_per_tok", "expert_used_count"},
                            {"moe_intermediate_size", "expert_feed_forward_length"},
                            {"shared_expert_intermediate_size", "expert_shared_feed_forward_length"},
                            {"n_shared_experts", "expert_shared_count"},
                            {"first_k_dense_replace", "leading_dense_block_count"},
                            {"interleave_moe_layer_step", "interleave_moe_layer_step"},
                            {"full_attention_interval", "full_attention_interval"},
                            {"linear_num_key_heads", "ssm.group_count"},
                            {"linear_num_value_heads", "ssm.time_step_rank"}});

/// Python writes Infinity and NaN, which JSON does not have. They become strings.
std::string with_quoted_words(std::string_view text) {
  std::string quoted;
  for (bool in_string = false; !text.empty();) {
    size_t length = in_string && text.front() == '\\' ? 2 : 1;
    in_string = in_string != (text.front() == '"');
    std::string_view quote;
    for (const std::string_view word : {"-Infinity", "Infinity", "NaN"}) {
      if (!in_string && text.starts_with(word)) std::tie(length, quote) = std::pair(word.size(), "\"");
    }
    quoted.append(quote).append(text.substr(0, length)).append(quote);
    text.remove_prefix(std::min(length, text.size()));
  }
  return quoted;
}

[[noreturn]] void fail_on_family(const std::string& file, const std::string& name) {
  throw InputError("{}: the architecture '{:.60}' is not modelled. 'memwarp list llm' shows those that are",
                   file, name);
}

}  // namespace

std::vector<std::string> model_family_names() {
  std::vector<std::string> names;
  for (const auto& family : families().defaults) names.push_back(family.first);
  return names;
}

ModelConfig::ModelConfig(PlainJson defaults, const PlainJson& given, std::string file)
    : values_(std::move(defaults)), file_(std::move(file)) {
  for (const auto& item : values_.items()) item.value() = given.value(item.key(), item.value());
  for (const auto& [key, other] : kOtherSpellings) {
    if (!values_.contains(key) || given.value(other, PlainJson()).is_null()) continue;
    values_[key] = given[other];
    spellings_[key] = other;
  }
}

ModelConfig ModelConfig::of_json(std::string_view text, const std::string& file) {
  PlainJson json = parse_unordered_json(with_quoted_words(text), file);
  if (!json.is_object()) throw InputError("{}: a model's config is a JSON object", file);
  bool is_nested = json.contains("vision_config");
  for (const char* key : {"thinker_config", "llm_config", "language_config", "text_config"}) {
    if (!json.contains(key) || !json[key].is_object()) continue;
    const PlainJson inner = std::move(json[key]);
    for (const auto& item : inner.items()) {
      if (!item.value().is_null() || !json.contains(item.key())) json[item.key()] = item.value();
    }
    is_nested = true;
  }
  if (!json["model_type"].is_string())
    throw InputError("{}: model_type is missing. Is this the config.json of a language model?", file);
  const auto family = families().defaults.find(lower_case(json["model_type"].get<std::string>()));
  if (family == families().defaults.end()) fail_on_family(file, json["model_type"]);
  if (json.contains("cross_attention_layers") || json["add_cross_attention"] == true ||
      json["is_encoder_decoder"] == true)
    throw InputError("{}: attention to an encoder is not modelled", file);
  ModelConfig config(family->second, json, file);
  config.is_nested_ = is_nested;
  return config;
}

ModelConfig ModelConfig::of_gguf(const Checkpoint& checkpoint) {
  const GgufMetadata& metadata = checkpoint.metadata();
  const auto family = families().by_gguf_name.find(metadata.architecture);
  if (family == families().by_gguf_name.end()) fail_on_family(checkpoint.name(), metadata.architecture);
  PlainJson given{{"tie_word_embeddings", checkpoint.lookup("output.weight") == nullptr},
                  {"multi_query", false}};
  std::map<std::string, std::string, std::less<>> spellings;
  for (const auto& [key, in_gguf, if_absent] : kGgufKeys) {
    const auto found =
        metadata.numbers.find(spellings[key] = fmt::format("{}.{}", metadata.architecture, in_gguf));
    if (found != metadata.numbers.end()) {
      if (std::isnan(found->second))
        throw InputError("{}: {} differs between layers, which is not modelled", checkpoint.name(),
                         spellings[key]);
      given[key] = found->second;
    } else if (if_absent == GgufKey::IfAbsent::kError) {
      throw InputError("{}: {} is missing, so this is no whole language model", checkpoint.name(),
                       spellings[key]);
    } else if (if_absent == GgufKey::IfAbsent::kNone) {
      given[key] = nullptr;
    }
  }
  // The last blocks may only guess at later tokens.
  if (const auto extra = metadata.numbers.find(metadata.architecture + ".nextn_predict_layers");
      extra != metadata.numbers.end())
    given["num_hidden_layers"] = given["num_hidden_layers"].get<double>() - extra->second;
  given["vocab_size"] = checkpoint.find("token_embd.weight").rows();
  ModelConfig config(families().defaults.at(family->second), given, checkpoint.name());
  config.spellings_ = std::move(spellings);
  return config;
}

void ModelConfig::fail(std::string_view cause) const { throw InputError("{}: {}", file_, cause); }

const PlainJson& ModelConfig::value(const char* key) const {
  static const PlainJson none;
  return has(key) ? values_[key] : none;
}

uint64_t ModelConfig::size(const char* key, std::optional<uint64_t> fallback, uint64_t most) const {
  if (fallback && (!has(key) || value(key) == 0)) return *fallback;
  const double number = value(key).is_number() ? value(key).get<double>() : -1;
  if (number < 1 || number > static_cast<double>(most) || number != std::floor(number))
    fail(fmt::format("{} is {:.40}, but must be a whole number from 1 to {}",
                     spellings_.contains(key) ? spellings_.at(key) : key, value(key).dump(),
                     with_commas(most)));
  return static_cast<uint64_t>(number);
}

bool ModelConfig::flag(const char* key, bool fallback) const {
  if (has(key) && !value(key).is_boolean())
    fail(fmt::format("{} is {:.40}, but must be true or false", key, value(key).dump()));
  return has(key) ? value(key).get<bool>() : fallback;
}

}  // namespace memwarp
