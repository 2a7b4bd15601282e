#include "sim/llm/model_weights.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "kernels/weights/packed_layer.hpp"

namespace memwarp {
namespace {

bool mentions(const Tensor& tensor, std::initializer_list<const char*> words) {
  return std::ranges::any_of(words,
                             [&](const char* word) { return tensor.name.find(word) != std::string::npos; });
}

MatrixRole role_of(const Tensor& tensor) {
  if (tensor.name == "output.weight" || mentions(tensor, {"lm_head", "embed_out"}))
    return MatrixRole::kLogits;
  if (mentions(tensor, {"embed", "embd", "wte", "wpe"})) return MatrixRole::kEmbedding;
  if (mentions(tensor, {"attn", "attention", "ssm_"})) return MatrixRole::kAttention;
  if (mentions(tensor, {"shared_expert", "_shexp"})) return MatrixRole::kSharedExpert;
  return mentions(tensor, {"experts", "_exps"}) ? MatrixRole::kExpert : MatrixRole::kDense;
}

/// Old checkpoints keep their causal masks, as a bias of four dimensions.
bool is_of_language_model(const Tensor& tensor, const ModelShape& shape) {
  const bool is_mask = tensor.name.ends_with("bias") && tensor.dimensions.size() == 4;
  const bool is_copy = shape.ties_embeddings && role_of(tensor) == MatrixRole::kLogits;
  return !is_mask && !is_copy && !mentions(tensor, {"vision", "visual", "audio", "projector", "mtp."});
}

}  // namespace

ModelWeights::ModelWeights(const ModelConfig& config, std::optional<uint64_t> group)
    : plain_(StoredFormat::of(find_format(config.value("dtype") == "bfloat16" ? "bf16" : "fp16"), 0)) {
  if (config.has("quantization_config")) quantization_.emplace(config, group);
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
  if (matrices_.empty()) {
    const double quantized = quantization_ && quantization_->shares.contains(product.role)
                                 ? quantization_->shares.at(product.role)
                                 : 0;
    Shares shares;
    if (quantized > 0) shares[quantization_->format] = quantized;
    if (quantized < 1) shares[plain_] += 1 - quantized;
    return shares;
  }
  // The same shape is best, stored either way round. Failing that, the matrix may be a part of a taller one.
  const auto likeness = [&](const MatrixKind& kind) {
    const auto [role, rows, cols] = kind;
    const auto is_of_vocabulary = [](MatrixRole one) { return one == kEmbedding || one == kLogits; };
    return std::array{is_of_vocabulary(role) == is_of_vocabulary(product.role),
                      role == product.role,
                      rows == product.rows && cols == product.cols,
                      rows == product.cols && cols == product.rows,
                      cols == product.cols && rows > product.rows,
                      cols == product.cols};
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
