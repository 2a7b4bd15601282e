#pragma once

#include "kernels/gemm/tensor_weights.hpp"

namespace memwarp {

/// `batch`, `group`, `stages`, `shared_layout` and `split`, around a workload's own.
std::vector<Parameter> with_tensor_parameters(uint64_t batch, std::vector<Parameter> own);

/// Chooses the tiles, and settles `split`.
LaunchSpec tensor_launch(const TensorWeights& matrix, Parameters& parameters, const GpuProperties& gpu,
                         const Buffer& x, const Buffer& y);

/// One product on tensor cores, with everything that it needs.
Workload build_tensor_product(Parameters& parameters, const BuildContext& context, bool sparse,
                              bool prepacked);

}  // namespace memwarp
