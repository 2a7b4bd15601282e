#pragma once

#include "kernels/workload.hpp"

namespace memwarp {

/// `gemm` with kernel=hopper: fp8 weights with UE8M0 scales, times fp8 vectors.
Workload build_hopper_product(Parameters& parameters, const BuildContext& context);
/// `gemm` with kernel=wgmma: weights of 4 to 16 bits, times vectors of 16.
Workload build_wgmma_product(Parameters& parameters, const BuildContext& context);

}  // namespace memwarp
