#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/llm/model_shape.hpp"

namespace memwarp {

/// What a matrix is for, as far as quantizers tell them apart.
enum class MatrixRole : uint8_t { kAttention, kDense, kSharedExpert, kExpert, kRouter, kEmbedding, kLogits };

/// Some launches of one shape, in a pass through the model.
struct Operation {
  enum class Kind : uint8_t {
    kProduct,          ///< `matrices` of `rows` x `cols`, each times `vectors`.
    kAttention,        ///< Of one new token in each of `vectors` sequences.
    kPromptAttention,  ///< Of `rows` new tokens in each.
    kElementwise,      ///< On `rows` values of each of `vectors`.
  };
  struct Heads {
    uint64_t queries = 0;
    uint64_t keys = 0;
    uint64_t channels = 0;
    uint64_t context = 0;  ///< With the new tokens.
    uint64_t window = 0;
  };

  std::string group;  ///< What its time is shown under.
  Kind kind = Kind::kProduct;
  uint64_t rows = 0;
  uint64_t cols = 0;
  uint64_t vectors = 0;
  double count = 0;   ///< Launches.
  double stored = 0;  ///< Matrices of this shape that the model has.
  MatrixRole role = MatrixRole::kAttention;
  double matrices = 1;  ///< The experts that are expected to be in use, which share a launch.
  Heads heads;
};

/// The kernels of one step of decoding, with `context` tokens in each sequence.
std::vector<Operation> decode_operations(const ModelShape& shape, uint64_t sequences, uint64_t context);
/// Those of the average step that takes in `tokens` of prompts with `context` tokens each.
std::vector<Operation> prefill_operations(const ModelShape& shape, uint64_t tokens, uint64_t context);

/// The values in norms and learned positions. Biases are left out.
uint64_t vector_parameters(const ModelShape& shape);

}  // namespace memwarp
