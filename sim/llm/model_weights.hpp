#pragma once

#include <map>

#include "sim/llm/quantization_config.hpp"

namespace memwarp {

/// The formats that a model's matrices are in.
class ModelWeights {
 public:
  using Shares = std::map<StoredFormat, double>;

  /// All in one.
  explicit ModelWeights(const StoredFormat& format) : plain_(format) {}
  /// As its dtype and its quantization_config say. A `group` takes the place of the latter's.
  ModelWeights(const ModelConfig& config, std::optional<uint64_t> group);
  /// As the language model's tensors are stored.
  ModelWeights(const Checkpoint& checkpoint, const ModelShape& shape);

  /// Of the matrices of a product. A checkpoint's are found by their shape.
  Shares formats_of(const Operation& product) const;
  /// Of a checkpoint's tensors. Otherwise zero.
  double stored_bytes() const { return stored_bytes_; }
  double stored_parameters() const { return stored_parameters_; }

 private:
  using MatrixKind = std::tuple<MatrixRole, uint64_t, uint64_t>;

  StoredFormat plain_;
  std::optional<QuantizationConfig> quantization_;
  std::map<MatrixKind, Shares> matrices_;  ///< By role, rows and columns, their counts of weights.
  double stored_bytes_ = 0;
  double stored_parameters_ = 0;
};

}  // namespace memwarp
