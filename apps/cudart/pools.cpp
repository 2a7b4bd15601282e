#include <algorithm>
#include "apps/cudart/runtime.hpp"

using namespace memwarp;
using namespace memwarp::cudart;

namespace {

MemoryPool& pool_of(Runtime& runtime, cudaMemPool_t handle) {
  require(runtime.pools.contains(handle));
  return runtime.pools[handle];
}

/// The attributes before the release threshold are ints that start as 1. The rest are counts of bytes.
bool is_switch(cudaMemPoolAttr attribute) { return attribute < cudaMemPoolAttrReleaseThreshold; }

cudaMemPoolAttr stored_as(cudaMemPoolAttr attribute) {
  require(attribute > 0 && attribute <= cudaMemPoolAttrUsedMemHigh);
  if (attribute == cudaMemPoolAttrReservedMemCurrent) return cudaMemPoolAttrUsedMemCurrent;
  return attribute == cudaMemPoolAttrReservedMemHigh ? cudaMemPoolAttrUsedMemHigh : attribute;
}

void allocate_from(Runtime& runtime, cudaMemPool_t handle, void** pointer, size_t bytes,
                   cudaStream_t stream) {
  runtime.stream(stream);
  auto& counts = pool_of(runtime, handle).attributes;
  require(pointer != nullptr);
  *pointer = runtime.allocate(bytes, {.origin = Allocation::Origin::kPool, .pool = handle});
  const uint64_t used = counts[cudaMemPoolAttrUsedMemCurrent] += bytes;
  counts[cudaMemPoolAttrUsedMemHigh] = std::max(counts[cudaMemPoolAttrUsedMemHigh], used);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return Runtime::call(
      [&](Runtime& runtime) { allocate_from(runtime, runtime.current_pool, pointer, bytes, stream); });
}
cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return Runtime::call([&](Runtime& runtime) { allocate_from(runtime, pool, pointer, bytes, stream); });
}
cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  // What a graph allocates, it needs again at each of its launches.
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  const cudaError_t state = cudaStreamIsCapturing(stream, &capture);
  return state == cudaSuccess && capture == cudaStreamCaptureStatusNone ? cudaFree(pointer) : state;
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return Runtime::answer(pool, Runtime::instance().default_pool, device);
}
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return Runtime::call([&](Runtime& runtime) {
    require_device(device);
    give(pool, runtime.current_pool);
  });
}
cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return Runtime::call([&](Runtime& runtime) {
    require_device(device);
    pool_of(runtime, pool);
    runtime.current_pool = pool;
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return Runtime::call([&](Runtime& runtime) {
    require(properties != nullptr);
    require(properties->allocType == cudaMemAllocationTypePinned &&
                properties->location.type == cudaMemLocationTypeDevice &&
                properties->handleTypes == cudaMemHandleTypeNone,
            cudaErrorNotSupported);
    require_device(properties->location.id);
    give(pool, new_handle<cudaMemPool_t>());
    runtime.pools[*pool] = {};
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return Runtime::call([&](Runtime& runtime) {
    require(pool != runtime.default_pool && runtime.pools.erase(pool) != 0);
    if (pool == runtime.current_pool) runtime.current_pool = runtime.default_pool;
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t /*bytes*/) {
  return Runtime::call([&](Runtime& runtime) { pool_of(runtime, pool); });
}
cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* /*list*/, size_t /*count*/) {
  return cudaMemPoolTrimTo(pool, 0);
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return Runtime::call([&](Runtime& runtime) {
    const uint64_t known = pool_of(runtime, pool)
                               .attributes.try_emplace(stored_as(attribute), is_switch(attribute) ? 1 : 0)
                               .first->second;
    is_switch(attribute) ? give(static_cast<int*>(value), static_cast<int>(known))
                         : give(static_cast<uint64_t*>(value), known);
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return Runtime::call([&](Runtime& runtime) {
    require(value != nullptr && stored_as(attribute) != cudaMemPoolAttrUsedMemCurrent);
    pool_of(runtime, pool).attributes[stored_as(attribute)] =
        is_switch(attribute) ? *static_cast<int*>(value) : *static_cast<uint64_t*>(value);
  });
}

}  // extern "C"
#pragma GCC visibility pop
