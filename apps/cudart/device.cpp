#include <algorithm>
#include <map>
#include <span>
#include "apps/cudart/runtime.hpp"

using namespace memwarp;
using namespace memwarp::cudart;

namespace {

size_t most_persisting_bytes(const GpuConfig& config) {
  return static_cast<size_t>(static_cast<double>(config.l2.size) * config.l2.persisting_share);
}

/// There is no second device to be a peer.
cudaError_t refuse_peer() { return cudaSetDevice(cudaInvalidDeviceId); }

}  // namespace

size_t Runtime::limit(cudaLimit which) const {
  if (context.limits.contains(which)) return context.limits.at(which);
  const std::map<cudaLimit, size_t> defaults{
      {cudaLimitStackSize, 1 << 10},
      {cudaLimitPrintfFifoSize, 1 << 20},
      {cudaLimitMallocHeapSize, 8 << 20},
      {cudaLimitDevRuntimeSyncDepth, 2},
      {cudaLimitDevRuntimePendingLaunchCount, 2048},
      {cudaLimitMaxL2FetchGranularity, 64},
      {cudaLimitPersistingL2CacheSize, most_persisting_bytes(run.config())}};
  require(defaults.contains(which));
  require(which != cudaLimitDevRuntimeSyncDepth || run.config().architecture() < 90,
          cudaErrorUnsupportedLimit);
  return defaults.at(which);
}

#pragma GCC visibility push(default)
extern "C" {

cudaError_t cudaDriverGetVersion(int* version) { return Runtime::answer(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return Runtime::answer(version, CUDART_VERSION); }

cudaError_t cudaGetDeviceCount(int* count) { return Runtime::answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return Runtime::answer(device, 0); }
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wanted*/) { return cudaGetDevice(device); }
cudaError_t cudaSetDevice(int device) {
  return Runtime::call([&](Runtime&) { require_device(device); });
}
cudaError_t cudaSetValidDevices(int* devices, int count) {
  return Runtime::call([&](Runtime&) {
    require(count == 0 || (count > 0 && devices != nullptr));
    std::ranges::for_each(std::span(devices, count), require_device);
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return Runtime::call([&](Runtime& runtime) {
    require((flags & ~cudaDeviceMask) == 0);
    runtime.context.flags = flags;
  });
}
cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return Runtime::call([&](Runtime& runtime) { give(flags, runtime.context.flags | cudaDeviceMapHost); });
}
cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  const cudaError_t state = cudaSetDevice(device);
  return state == cudaSuccess && (flags & cudaInitDeviceFlagsAreValid) != 0 ? cudaSetDeviceFlags(device_flags)
                                                                            : state;
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return Runtime::answer(can, 0, device | peer);
}
cudaError_t cudaDeviceEnablePeerAccess(int /*peer*/, unsigned /*flags*/) { return refuse_peer(); }
cudaError_t cudaDeviceDisablePeerAccess(int /*peer*/) { return refuse_peer(); }
cudaError_t cudaDeviceGetP2PAttribute(int* /*value*/, cudaDeviceP2PAttr /*attribute*/, int /*from*/,
                                      int /*to*/) {
  return refuse_peer();
}

cudaError_t cudaDeviceSynchronize() { return Runtime::succeed(); }
cudaError_t cudaDeviceReset() {
  return Runtime::call([](Runtime& runtime) { runtime.reset(); });
}

cudaError_t cudaProfilerStart() { return Runtime::succeed(); }
cudaError_t cudaProfilerStop() { return Runtime::succeed(); }

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return Runtime::call([&](Runtime& runtime) {
    const size_t before = runtime.limit(limit);
    if (limit == cudaLimitMaxL2FetchGranularity && value != before) {
      require(value <= 128);
      runtime.run.warn("cudaLimitMaxL2FetchGranularity changes nothing here. Set gpu.l2.fetch_bytes instead");
    }
    require(limit != cudaLimitMallocHeapSize || !runtime.context.heap || value == before);
    if (limit == cudaLimitPersistingL2CacheSize)
      value = std::min(value, most_persisting_bytes(runtime.run.config()));
    runtime.context.limits[limit] = value;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return Runtime::call([&](Runtime& runtime) { give(value, runtime.limit(limit)); });
}

cudaError_t cudaCtxResetPersistingL2Cache() {
  return Runtime::call([](Runtime& runtime) {
    if (runtime.run.request().options.warm) runtime.run.warn("cudaCtxResetPersistingL2Cache is not modelled");
  });
}

}  // extern "C"
#pragma GCC visibility pop
