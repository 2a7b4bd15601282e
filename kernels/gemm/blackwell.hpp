#pragma once

#include "kernels/workload.hpp"

namespace memwarp {

/// Whether a GPU of this architecture has the block-scaled `mma`.
constexpr bool has_scaled_mma(int architecture) { return architecture / 10 == 12; }

/// `gemm` with kernel=blackwell: mxfp4 or nvfp4 weights, times vectors in the same format.
Workload build_blackwell_product(Parameters& parameters, const BuildContext& context);

}  // namespace memwarp
