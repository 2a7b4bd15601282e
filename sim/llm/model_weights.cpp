#include "sim/llm/model_weights.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "kernels/weights/packed_layer.hpp"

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

  bool is_of_experts() const { return method_ == "mxfp4"; }

  StoredFormat format() const {
    if (method_ == "awq" || method_ == "gptq" || method_ == "auto-round")
      return StoredFormat::of_integers(whole(json_, "bits", whole(json_, "w_bit", 4, 8), 8),
                                       group(json_, whole(json_, "q_group_size", 128, 1 << 16)), true);
    if (is_set("load_in_4bit") || is_set("_load_in_4bit"))
      return {"nf4", 4, 64, is_set("bnb_4bit_use_double_quant") ? 8.0 : 32.0};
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

bool mentions(const Tensor& tensor, std::initializer_list<const char*> words) {
  return std::ranges::any_of(words,
                             [&](const char* word) { return tensor.name.find(word) != std::string::npos; });
}

MatrixRole role_of(const Tensor& tensor) {
  if (tensor.name == "output.weight" || mentions(tensor, {"lm_head", "embed_out"}))
    return MatrixRole::kLogits;
  return mentions(tensor, {"embed", "embd", "wte", "wpe"}) ? MatrixRole::kEmbedding : MatrixRole::kLayer;
}

/// Old checkpoints keep their causal masks, as a bias of four dimensions.
bool is_of_language_model(const Tensor& tensor, const ModelShape& shape) {
  return !mentions(tensor, {"vision", "visual", "audio", "projector", "mtp."}) &&
         !(tensor.name.ends_with("bias") && tensor.dimensions.size() == 4) &&
         !(shape.ties_embeddings && role_of(tensor) == MatrixRole::kLogits);
}

}  // namespace

ModelWeights::ModelWeights(const ModelConfig& config, std::optional<uint64_t> group)
    : plain_(StoredFormat::of(find_format(config.value("dtype") == "bfloat16" ? "bf16" : "fp16"), 0)) {
  if (!config.has("quantization_config")) return;
  const Quantization quantization(config, group);
  quantized_ = quantization.format();
  quantizes_only_experts_ = quantization.is_of_experts();
}

ModelWeights::ModelWeights(const Checkpoint& checkpoint, const ModelShape& shape) {
  for (const Tensor& tensor : checkpoint.tensors()) {
    if (!is_of_language_model(tensor, shape)) continue;
    if (!tensor.is_readable())
      throw InputError("{}: tensor '{}' is of the type {}, which cannot be read", checkpoint.name(),
                       tensor.name, tensor.type);
    stored_bytes_ += static_cast<double>(tensor.bytes());
    if (describes_codes(tensor) || tensor.bytes() == 0) continue;
    const size_t rank = tensor.dimensions.size();
    const PackedLayer layer = unpack_layer(checkpoint, tensor)
                                  .value_or(PackedLayer{tensor.rows(),
                                                        tensor.cols(),
                                                        plain_format(tensor),
                                                        {},
                                                        rank > 2 ? tensor.dimensions.front() : 1});
    const auto weights = static_cast<double>(layer.rows * layer.cols);
    stored_parameters_ += weights;
    if (layer.rows > 1 && !tensor.name.ends_with("bias"))
      matrices_[{role_of(tensor), layer.rows / layer.matrices, layer.cols}][layer.format] += weights;
  }
  if (matrices_.empty()) throw InputError("{}: it holds no matrix of a language model", checkpoint.name());
}

ModelWeights::Shares ModelWeights::formats_of(const Operation& product) const {
  using enum MatrixRole;
  const bool is_quantized =
      quantized_ && (product.role == kExpert || (product.role == kLayer && !quantizes_only_experts_));
  if (matrices_.empty()) return {{is_quantized ? *quantized_ : plain_, 1}};
  // The same shape is best, stored either way round. Failing that, the matrix may be a part of a taller one.
  const auto likeness = [&](const MatrixKind& kind) {
    const auto [role, rows, cols] = kind;
    const bool is_of_vocabulary = product.role == kEmbedding || product.role == kLogits;
    return std::array{is_of_vocabulary == (role != kLayer), role == product.role,
                      rows == product.rows && cols == product.cols,
                      rows == product.cols && cols == product.rows,
                      cols == product.cols && rows > product.rows};
  };
  const auto best = likeness(
      std::ranges::max_element(matrices_, {}, [&](const auto& some) { return likeness(some.first); })->first);
  Shares shares;
  double total = 0;
  for (const auto& [kind, counts] : matrices_) {
    if (likeness(kind) != best) continue;
    for (const auto& [format, weights] : counts) {
      shares[format] += weights;
      total += weights;
    }
  }
  for (auto& share : shares) share.second /= total;
  return shares;
}

}  // namespace memwarp
