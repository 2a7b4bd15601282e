#include "sim/llm/quantization_config.hpp"

#include <algorithm>
#include <set>

#include "common/text.hpp"

namespace memwarp {
namespace {

using PlainJson = nlohmann::json;

class Quantization {
 public:
  Quantization(const ModelConfig& config, std::optional<uint64_t> group)
      : config_(&config), json_(config.value("quantization_config")), group_(group) {
    if (!json_.is_object()) config.fail("quantization_config must be a JSON object");
    method_ = text(json_, "quant_method");
  }

  /// The modules that stay in 16 bits, by name or pattern.
  std::vector<std::string> left_out() const {
    std::vector<std::string> names;
    for (const char* key :
         {"ignore", "modules_to_not_convert", "llm_int8_skip_modules", "ignored_layers", "exclude_modules"}) {
      for (const PlainJson& name : json_.value(key, PlainJson())) {
        if (name.is_string()) names.push_back(name);
      }
    }
    const PlainJson rules = json_.value("dynamic", PlainJson());
    for (const auto& rule : rules.items()) {
      if (rule.key().starts_with("-:")) names.push_back(rule.key());
    }
    if (method_ == "mxfp4") names.insert(names.end(), {"attn", "mlp", "shared_expert"});
    return names;
  }

  StoredFormat format() const {
    if (method_ == "awq" || method_ == "gptq" || method_ == "auto-round")
      return StoredFormat::of_integers(whole(json_, "bits", whole(json_, "w_bit", 4, 8), 8),
                                       group(json_, whole(json_, "q_group_size", 128, 1 << 16)), true);
    if (is_set("load_in_4bit") || is_set("_load_in_4bit"))
      return {text(json_, "bnb_4bit_quant_type") == "nf4" ? "nf4" : "fp4", 4, 64,
              is_set("bnb_4bit_use_double_quant") ? 8.0 : 32.0};
    if (is_set("load_in_8bit") || is_set("_load_in_8bit")) return {"int8", 8};
    if (method_ == "mxfp4") return StoredFormat::of(find_format("mxfp4"), 0);
    if (text(json_, "quant_algo") == "nvfp4") return StoredFormat::of(find_format("nvfp4"), 0);
    if (method_ == "fp8" || method_ == "fbgemm_fp8" || text(json_, "quant_algo") == "fp8")
      return {"fp8_e4m3", 8};
    const PlainJson groups = json_.value("config_groups", PlainJson());
    if (method_ == "compressed-tensors" && groups.size() == 1 && groups.front().contains("weights") &&
        groups.front()["weights"].is_object())
      return of_compressed_tensors(groups.front()["weights"]);
    config_->fail(fmt::format(
        "the quantization '{:.40}' is not modelled. Choose a format like it with --set format=", method_));
  }

 private:
  static std::string text(const PlainJson& object, const char* key) {
    return object.contains(key) && object[key].is_string() ? lower_case(object[key].get<std::string>()) : "";
  }
  bool is_set(const char* key) const { return json_.value(key, PlainJson()) == true; }

  /// A group of -1 is a whole row, which is 0 here.
  uint64_t whole(const PlainJson& object, const char* key, uint64_t fallback, uint64_t most) const {
    const PlainJson value = object.value(key, PlainJson());
    if (value.is_null()) return fallback;
    if (value == -1 && std::string_view(key).ends_with("group_size")) return 0;
    if (!value.is_number_unsigned() || value == 0 || value > most)
      config_->fail(
          fmt::format("{} in quantization_config is {:.40}, but must be a whole number from 1 to {}", key,
                      value.dump(), most));
    return value;
  }
  uint64_t group(const PlainJson& object, uint64_t fallback) const {
    return group_.value_or(whole(object, "group_size", fallback, 1 << 16));
  }

  StoredFormat of_compressed_tensors(const PlainJson& weights) const {
    const uint64_t bits = whole(weights, "num_bits", 8, 8);
    if (text(weights, "type") != "float")
      return StoredFormat::of_integers(bits, group(weights, 0),
                                       weights.value("symmetric", PlainJson()) == false);
    return bits == 8 ? StoredFormat{"fp8_e4m3", 8}
                     : StoredFormat::of(find_format(group(weights, 16) == 32 ? "mxfp4" : "nvfp4"), 0);
  }

  const ModelConfig* config_;
  PlainJson json_;
  std::optional<uint64_t> group_;
  std::string method_;
};

/// The role of the part of a layer that a name leaves out. A part that is listed matrix by matrix counts by
/// its last.
std::optional<MatrixRole> part_named(std::string name) {
  name.erase(name.find_last_not_of(".*$\\") + 1);
  const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
  if (has("vision") || has("visual") || has("mtp")) return std::nullopt;
  if (name.ends_with("attn") || name.ends_with("attention") || has("o_proj") || has("out_proj"))
    return MatrixRole::kAttention;
  const bool has_down = has("down");
  if (has("shared_expert") && (has_down || name.ends_with("expert") || name.ends_with("experts")))
    return MatrixRole::kSharedExpert;
  if (!has("expert") && (has_down || name.ends_with("mlp"))) return MatrixRole::kDense;
  return std::nullopt;
}

}  // namespace

QuantizationConfig::QuantizationConfig(const ModelConfig& config, std::optional<uint64_t> group) {
  using enum MatrixRole;
  const Quantization quantization(config, group);
  format = quantization.format();
  const ModelShape shape = shape_of(config);
  const ModelShape::FeedForward& first = shape.feed_forwards.front();
  const std::map<MatrixRole, uint64_t> layers{
      {kAttention, shape.layers}, {kDense, first.layers}, {kSharedExpert, shape.feed_forwards.back().layers}};
  shares = {{kAttention, 1}, {kDense, 1}, {kSharedExpert, 1}, {kExpert, 1}};
  // A name with a number is of one layer, and any other of all.
  std::map<MatrixRole, std::set<std::string>> numbers;
  for (const std::string& name : quantization.left_out()) {
    const auto role = part_named(name);
    if (!role) continue;
    const size_t digit = name.find_first_of("0123456789");
    if (digit == std::string::npos || (digit > 0 && name[digit - 1] == '[')) {
      shares[*role] = 0;
    } else if (numbers[*role].insert(name.substr(digit, name.find('.', digit) - digit)).second) {
      shares[*role] = std::min(shares[*role], 1 - std::min(static_cast<double>(numbers[*role].size()) /
                                                               static_cast<double>(layers.at(*role)),
                                                           1.0));
    }
  }
}

}  // namespace memwarp
