#pragma once

#include "traces/ptx/execute/dispatch.hpp"
#include "traces/ptx/execute/op.hpp"

// This goes before Highway's own headers. With it, SSE4.2 is enough for Highway's SSE4 target, and every
// vector has a size that an array can hold.
#define HWY_DISABLE_PCLMUL_AES
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

/// The version of a handler, written with Highway, that best_vector_isa() calls for.
#define MEMWARP_WIDEST(name) \
  widest_handler(&HWY_STATIC_DISPATCH(name), HWY_CHOOSE_AVX2(name), HWY_CHOOSE_AVX3(name))
/// The same for one that needs AVX2 at least. Null without it.
#define MEMWARP_WIDEST_OR_NULL(name) widest_handler(nullptr, HWY_CHOOSE_AVX2(name), HWY_CHOOSE_AVX3(name))

namespace memwarp::ptx {

/// A version that was not compiled is null.
inline Handler widest_handler(Handler baseline, Handler avx2, Handler avx512) {
  if (avx512 != nullptr && best_vector_isa() == VectorIsa::kAvx512) return avx512;
  return avx2 != nullptr && best_vector_isa() != VectorIsa::kBaseline ? avx2 : baseline;
}

}  // namespace memwarp::ptx
