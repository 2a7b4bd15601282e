#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>
#include "apps/cudart/runtime.hpp"

using namespace memwarp;
using namespace memwarp::cudart;

namespace {

int as_int(uint64_t value) { return static_cast<int>(std::min<uint64_t>(value, INT32_MAX)); }

cudaDeviceProp describe_device(const GpuConfig& config) {
  const SmConfig& sm = config.sm;
  cudaDeviceProp device{};
  (config.name + " (simulated)").copy(device.name, sizeof device.name - 1);
  device.major = config.architecture() / 10;
  device.minor = config.architecture() % 10;
  device.totalGlobalMem = config.dram.size;
  device.totalConstMem = 64 << 10;
  device.memPitch = INT32_MAX;
  device.memoryBusWidth = config.dram.bus_bits;
  device.l2CacheSize = as_int(config.l2.size);
  device.persistingL2CacheMaxSize = static_cast<int>(device.l2CacheSize * config.l2.persisting_share);
  device.accessPolicyMaxWindowSize = 128 << 20;
  device.multiProcessorCount = sm.count;
  device.warpSize = kWarpSize;
  device.maxThreadsPerBlock = device.maxThreadsDim[0] = device.maxThreadsDim[1] = kMaxBlockThreads;
  device.maxThreadsDim[2] = 64;
  device.maxGridSize[0] = INT32_MAX;
  device.maxGridSize[1] = device.maxGridSize[2] = UINT16_MAX;
  device.maxThreadsPerMultiProcessor = sm.max_warps * kWarpSize;
  device.maxBlocksPerMultiProcessor = sm.max_blocks;
  device.regsPerBlock = device.regsPerMultiprocessor = sm.registers;
  device.sharedMemPerBlock = kDefaultSharedLimit;
  device.sharedMemPerMultiprocessor = sm.shared_size;
  device.reservedSharedMemPerBlock = sm.shared_reserved;
  device.sharedMemPerBlockOptin = sm.shared_size - sm.shared_reserved;
  device.canMapHostMemory = device.unifiedAddressing = device.managedMemory = device.concurrentManagedAccess =
      1;
  device.globalL1CacheSupported = device.localL1CacheSupported = device.cooperativeLaunch =
      device.asyncEngineCount = 1;
  device.memoryPoolsSupported = 1;
  device.clusterLaunch = device.major >= 9 ? 1 : 0;
  return device;
}

/// What is not listed is a feature that the simulated GPU lacks.
int attribute_of(const GpuConfig& config, cudaDeviceAttr attribute) {
  const cudaDeviceProp device = describe_device(config);
  const std::map<cudaDeviceAttr, int> known{
      {cudaDevAttrMaxThreadsPerBlock, device.maxThreadsPerBlock},
      {cudaDevAttrMaxBlockDimX, device.maxThreadsDim[0]},
      {cudaDevAttrMaxBlockDimY, device.maxThreadsDim[1]},
      {cudaDevAttrMaxBlockDimZ, device.maxThreadsDim[2]},
      {cudaDevAttrMaxGridDimX, device.maxGridSize[0]},
      {cudaDevAttrMaxGridDimY, device.maxGridSize[1]},
      {cudaDevAttrMaxGridDimZ, device.maxGridSize[2]},
      {cudaDevAttrMaxSharedMemoryPerBlock, as_int(device.sharedMemPerBlock)},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, as_int(device.sharedMemPerBlockOptin)},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, as_int(device.sharedMemPerMultiprocessor)},
      {cudaDevAttrReservedSharedMemoryPerBlock, as_int(device.reservedSharedMemPerBlock)},
      {cudaDevAttrTotalConstantMemory, as_int(device.totalConstMem)},
      {cudaDevAttrWarpSize, device.warpSize},
      {cudaDevAttrMaxPitch, as_int(device.memPitch)},
      {cudaDevAttrMaxRegistersPerBlock, device.regsPerBlock},
      {cudaDevAttrMaxRegistersPerMultiprocessor, device.regsPerMultiprocessor},
      {cudaDevAttrClockRate, static_cast<int>(config.sm.clock_mhz * 1000)},
      {cudaDevAttrMemoryClockRate, static_cast<int>(config.dram.data_rate_gbps * 1e6 / 2)},
      {cudaDevAttrGlobalMemoryBusWidth, device.memoryBusWidth},
      {cudaDevAttrL2CacheSize, device.l2CacheSize},
      {cudaDevAttrMaxPersistingL2CacheSize, device.persistingL2CacheMaxSize},
      {cudaDevAttrMaxAccessPolicyWindowSize, device.accessPolicyMaxWindowSize},
      {cudaDevAttrMultiProcessorCount, device.multiProcessorCount},
      {cudaDevAttrMaxThreadsPerMultiProcessor, device.maxThreadsPerMultiProcessor},
      {cudaDevAttrMaxBlocksPerMultiprocessor, device.maxBlocksPerMultiProcessor},
      {cudaDevAttrComputeCapabilityMajor, device.major},
      {cudaDevAttrComputeCapabilityMinor, device.minor},
      {cudaDevAttrCanMapHostMemory, device.canMapHostMemory},
      {cudaDevAttrUnifiedAddressing, device.unifiedAddressing},
      {cudaDevAttrManagedMemory, device.managedMemory},
      {cudaDevAttrConcurrentManagedAccess, device.concurrentManagedAccess},
      {cudaDevAttrCooperativeLaunch, device.cooperativeLaunch},
      {cudaDevAttrGlobalL1CacheSupported, device.globalL1CacheSupported},
      {cudaDevAttrLocalL1CacheSupported, device.localL1CacheSupported},
      {cudaDevAttrMemoryPoolsSupported, device.memoryPoolsSupported},
      {cudaDevAttrClusterLaunch, device.clusterLaunch},
      {cudaDevAttrAsyncEngineCount, device.asyncEngineCount},
      {cudaDevAttrSingleToDoublePrecisionPerfRatio,
       static_cast<int>(config.sm.results_per_cycle.fp32 / config.sm.results_per_cycle.fp64)},
  };
  return known.contains(attribute) ? known.at(attribute) : 0;
}

cudaError_t on_device(int device, const std::function<void(const GpuConfig&)>& action) {
  return Runtime::call([&](Runtime& runtime) {
    require(device == 0, cudaErrorInvalidDevice);
    action(runtime.run.config());
  });
}

cudaError_t answer(int* place, int value) {
  *place = value;
  return cudaSuccess;
}

std::pair<const char*, const char*> describe(cudaError_t error) {
  switch (error) {
    case cudaSuccess:
      return {"cudaSuccess", "no error"};
    case cudaErrorInvalidValue:
      return {"cudaErrorInvalidValue", "invalid argument"};
    case cudaErrorMemoryAllocation:
      return {"cudaErrorMemoryAllocation", "out of memory"};
    case cudaErrorInvalidConfiguration:
      return {"cudaErrorInvalidConfiguration", "invalid configuration argument"};
    case cudaErrorInvalidPitchValue:
      return {"cudaErrorInvalidPitchValue", "invalid pitch argument"};
    case cudaErrorInvalidSymbol:
      return {"cudaErrorInvalidSymbol", "invalid device symbol"};
    case cudaErrorInvalidDeviceFunction:
      return {"cudaErrorInvalidDeviceFunction", "invalid device function"};
    case cudaErrorInvalidDevice:
      return {"cudaErrorInvalidDevice", "invalid device ordinal"};
    case cudaErrorInvalidResourceHandle:
      return {"cudaErrorInvalidResourceHandle", "invalid resource handle"};
    case cudaErrorNotReady:
      return {"cudaErrorNotReady", "device not ready"};
    case cudaErrorIllegalAddress:
      return {"cudaErrorIllegalAddress", "an illegal memory access was encountered"};
    case cudaErrorAssert:
      return {"cudaErrorAssert", "device-side assert triggered"};
    case cudaErrorMisalignedAddress:
      return {"cudaErrorMisalignedAddress", "misaligned address"};
    case cudaErrorLaunchFailure:
      return {"cudaErrorLaunchFailure", "unspecified launch failure"};
    case cudaErrorCooperativeLaunchTooLarge:
      return {"cudaErrorCooperativeLaunchTooLarge", "too many blocks in cooperative launch"};
    case cudaErrorNotSupported:
      return {"cudaErrorNotSupported", "operation not supported"};
    default:
      return {"cudaErrorUnknown", "unknown error"};
  }
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaDeviceCanAccessPeer(int* can, int /*device*/, int /*peer*/) { return answer(can, 0); }
cudaError_t cudaSetDevice(int device) {
  return on_device(device, [](const GpuConfig&) {});
}
cudaError_t cudaSetDeviceFlags(unsigned /*flags*/) { return Runtime::succeed(); }
cudaError_t cudaDeviceSynchronize() { return Runtime::succeed(); }
cudaError_t cudaDeviceReset() {
  return Runtime::call([](Runtime& runtime) { runtime.release_all(); });
}

cudaError_t cudaProfilerStart() { return Runtime::succeed(); }
cudaError_t cudaProfilerStop() { return Runtime::succeed(); }

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  Runtime::call([&](Runtime& runtime) { runtime.limits[limit] = value; });
  if (limit == cudaLimitPersistingL2CacheSize)
    return Runtime::warn(
        "cudaLimitPersistingL2CacheSize is not modelled: a window may use all of L2's set-aside");
  if (limit == cudaLimitMaxL2FetchGranularity)
    return Runtime::warn("cudaLimitMaxL2FetchGranularity is not modelled");
  return Runtime::succeed();
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return Runtime::call([&](Runtime& runtime) { *value = runtime.limits[limit]; });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache /*preference*/) {
  return Runtime::warn("cudaDeviceSetCacheConfig is not modelled. Set the preference for each kernel");
}

cudaError_t cudaCtxResetPersistingL2Cache() {
  return Runtime::warn("cudaCtxResetPersistingL2Cache is not modelled");
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return on_device(device, [&](const GpuConfig& config) { *properties = describe_device(config); });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return on_device(device, [&](const GpuConfig& config) { *value = attribute_of(config, attribute); });
}

cudaError_t cudaPeekAtLastError() { return Runtime::last_error(); }
cudaError_t cudaGetLastError() {
  const cudaError_t error = std::exchange(Runtime::last_error(), cudaSuccess);
  // A kernel's fault, once met, stays: this call fails with it again.
  if (error != cudaSuccess) Runtime::succeed();
  return error;
}
const char* cudaGetErrorName(cudaError_t error) { return describe(error).first; }
const char* cudaGetErrorString(cudaError_t error) { return describe(error).second; }

}  // extern "C"
#pragma GCC visibility pop
