#pragma once

#include "kernels/weights/checkpoint.hpp"

namespace memwarp {

/// A tensor as the matrix that its layer multiplies by, with a row for each output. No file says how a layer
/// stores its weights, so this goes by the tensor's shape, its name, and the file's other tensors.
Tensor as_layer_matrix(const Tensor& tensor, const std::vector<Tensor>& all);

}  // namespace memwarp
