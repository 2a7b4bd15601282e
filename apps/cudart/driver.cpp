#include <cuda.h>
#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>
#include "apps/cudart/runtime.hpp"
#include "traces/ptx/tensor_map.hpp"

using namespace memwarp;
using namespace memwarp::cudart;

namespace {

/// By CUtensorMapDataType, as far as Hopper has them.
constexpr std::array<uint8_t, 13> kElementBytes{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

CUresult cuInit(unsigned /*flags*/) { return CUDA_SUCCESS; }

CUresult cuGetErrorString(CUresult error, const char** text) {
  *text = cudaGetErrorString(static_cast<cudaError_t>(error));
  return CUDA_SUCCESS;
}

CUresult cuTensorMapEncodeTiled(CUtensorMap* encoded, CUtensorMapDataType type, cuuint32_t rank,
                                void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                                const cuuint32_t* box, const cuuint32_t* element_strides,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  // The two kinds of error code agree in what can happen here.
  return static_cast<CUresult>(Runtime::call([&](Runtime& runtime) {
    require(type < kElementBytes.size() && rank >= 1 && rank <= ptx::TensorMap::kMaxRank &&
            swizzle <= CU_TENSOR_MAP_SWIZZLE_128B);
    if (interleave != CU_TENSOR_MAP_INTERLEAVE_NONE ||
        std::any_of(element_strides + 1, element_strides + rank, [](uint32_t stride) { return stride != 1; }))
      throw InputError("cuTensorMapEncodeTiled: interleaved layouts and element strides are not supported");
    ptx::TensorMap map{.address = reinterpret_cast<uint64_t>(address),
                       .rank = static_cast<uint8_t>(rank),
                       .element_bytes = kElementBytes[type],
                       .swizzle_bytes = ptx::TensorMap::swizzle_bytes_of(swizzle),
                       .fills_with_nan = static_cast<uint8_t>(fill)};
    std::copy_n(sizes, rank, map.sizes.begin());
    std::copy_n(strides, rank - 1, map.stride_bytes.begin());
    for (uint32_t axis = 0; axis < rank; ++axis)
      map.box[axis] = static_cast<uint16_t>(std::min<uint32_t>(box[axis], UINT16_MAX));
    if (promotion != CU_TENSOR_MAP_L2_PROMOTION_NONE)
      runtime.run.warn("a tensor map's L2 promotion is not modelled");
    if (const std::string_view fault = map.fault(); !fault.empty()) {
      runtime.run.warn(fmt::format("cuTensorMapEncodeTiled failed: {}", fault));
      throw Refusal{cudaErrorInvalidValue};
    }
    std::memcpy(encoded, &map, sizeof map);
  }));
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
                                             unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* status) {
  *function = std::string_view(name) == "cuTensorMapEncodeTiled"
                  ? reinterpret_cast<void*>(cuTensorMapEncodeTiled)
                  : nullptr;
  if (status != nullptr)
    *status = *function != nullptr ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
  return *function != nullptr ? cudaSuccess
                              : Runtime::warn(fmt::format("the driver's {} is not supported", name));
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, status);
}

}  // extern "C"
#pragma GCC visibility pop
