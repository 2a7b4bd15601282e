#include "traces/ptx/execute/dispatch.hpp"

#include <hwy/targets.h>

namespace memwarp::ptx {

VectorIsa best_vector_isa() {
  const int64_t targets = hwy::SupportedTargets();
  if ((targets & HWY_AVX3) != 0) return VectorIsa::kAvx512;
  return (targets & HWY_AVX2) != 0 ? VectorIsa::kAvx2 : VectorIsa::kBaseline;
}

}  // namespace memwarp::ptx
