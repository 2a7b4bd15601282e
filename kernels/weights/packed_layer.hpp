#pragma once

#include <functional>

#include "kernels/formats/stored_format.hpp"
#include "kernels/weights/checkpoint.hpp"

namespace memwarp {

/// A matrix that a quantizer has stored as several tensors: codes, scales and more.
struct PackedLayer {
  uint64_t rows = 0;  ///< Of all its matrices, one after another.
  uint64_t cols = 0;
  StoredFormat format;
  /// Reads as much of a row as the span holds. The checkpoint must outlive it.
  std::function<void(uint64_t, std::span<float>)> read_row;
  uint64_t matrices = 1;  ///< More in a stack of experts.
};

/// The layer whose codes these are, as AWQ, GPTQ, bitsandbytes, gpt-oss, or a scaled fp8, int8 or nvfp4
/// checkpoint has them. Empty if the tensor holds weights itself. It is an error if it is packed in some
/// other way.
std::optional<PackedLayer> unpack_layer(const Checkpoint& checkpoint, const Tensor& codes);
/// Whether its name is that of a packed layer's scales, zero points or the like.
bool describes_codes(const Tensor& tensor);
/// Of a readable tensor that holds weights itself.
StoredFormat plain_format(const Tensor& tensor);

}  // namespace memwarp
