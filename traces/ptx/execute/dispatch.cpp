#include "traces/ptx/execute/dispatch.hpp"

#include <hwy/targets.h>

#include <algorithm>
#include <atomic>

namespace memwarp::ptx {
namespace {

std::atomic<VectorIsa> widest_allowed = VectorIsa::kAvx512;

}  // namespace

VectorIsa best_vector_isa() {
  static const int64_t targets = hwy::SupportedTargets();
  const VectorIsa narrower = (targets & HWY_AVX2) != 0 ? VectorIsa::kAvx2 : VectorIsa::kBaseline;
  return std::min<VectorIsa>((targets & HWY_AVX3) != 0 ? VectorIsa::kAvx512 : narrower, widest_allowed);
}

void limit_vector_isa(VectorIsa widest) { widest_allowed = widest; }

}  // namespace memwarp::ptx
