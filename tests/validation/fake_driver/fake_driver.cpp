#include "tests/validation/fake_driver/fake_driver.hpp"

#include <cuda.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <utility>

// The names and signatures are the driver's.
// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// performance-no-int-to-ptr)
struct CUfunc_st {
  std::string name;
};
struct CUmod_st {
  std::list<CUfunc_st> functions;
};
struct CUevent_st {
  double ns = 0;
};

namespace {

void* host(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

template <class Action>
CUresult succeed(Action action) {
  action();
  return CUDA_SUCCESS;
}

/// Returns when it ends.
double queue_on_gpu(double duration_ns) {
  FakeGpu& gpu = *fake_gpu();
  return gpu.gpu_ns = std::max(gpu.gpu_ns, gpu.host_ns) + duration_ns;
}

double duration_ns(const FakeGpu::Launch& launch) {
  FakeGpu& gpu = *fake_gpu();
  if (launch.kernel == "spin")
    return static_cast<double>(*static_cast<uint64_t*>(launch.parameters[0])) / gpu.sm_clock_ghz;
  const double write_back_ns = std::exchange(gpu.l2_is_dirty, false) ? gpu.write_back_ns : 0;
  return write_back_ns + (launch.kernel == "evict" ? 50'000 : gpu.on_launch(launch));
}

}  // namespace

#undef cuEventElapsedTime

extern "C" {

FakeGpu* fake_gpu() {
  static FakeGpu gpu;
  return &gpu;
}

CUresult cuInit(unsigned) { return fake_gpu()->present ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE; }
CUresult cuGetErrorString(CUresult, const char** text) {
  return succeed([&] { *text = "fake error"; });
}
CUresult cuDeviceGet(CUdevice* device, int) {
  return succeed([&] { *device = 0; });
}
CUresult cuDeviceGetName(char* name, int length, CUdevice) {
  return succeed([&] { std::snprintf(name, length, "NVIDIA A40"); });
}
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) {
  return succeed([&] { *bytes = size_t{64} << 20; });
}
CUresult cuDevicePrimaryCtxRetain(CUcontext*, CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuCtxSetLimit(CUlimit, size_t) { return CUDA_SUCCESS; }
CUresult cuCtxResetPersistingL2Cache() {
  return succeed([] { ++fake_gpu()->persisting_resets; });
}
CUresult cuStreamSetAttribute(CUstream, CUstreamAttrID, const CUstreamAttrValue* value) {
  return succeed([&] { fake_gpu()->window_bytes = value->accessPolicyWindow.num_bytes; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  static const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 8},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 6},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 84},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 1536},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 100 << 10},
      {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, 1 << 10},
      {CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE, 1 << 19},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 1 << 20}};
  return succeed([&] { *value = values.at(which); });
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  ++fake_gpu()->live_allocations;
  return succeed([&] { *address = reinterpret_cast<CUdeviceptr>(std::malloc(bytes)); });
}
CUresult cuMemFree(CUdeviceptr address) {
  --fake_gpu()->live_allocations;
  return succeed([&] { std::free(host(address)); });
}
CUresult cuMemsetD8(CUdeviceptr address, unsigned char value, size_t bytes) {
  fake_gpu()->l2_is_dirty = true;
  return succeed([&] { std::memset(host(address), value, bytes); });
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  return succeed([&] { std::memcpy(host(to), from, bytes); });
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  return succeed([&] { std::memcpy(to, host(from), bytes); });
}

CUresult cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp*,
                                       CUmemAllocationGranularity_flags) {
  return succeed([&] { *bytes = 4096; });
}
CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t bytes,
                     const CUmemAllocationProp* properties, unsigned long long) {
  *handle = fake_gpu()->grants_compression ? properties->allocFlags.compressionType : 0;
  return bytes % 4096 == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties,
                                                CUmemGenericAllocationHandle handle) {
  return succeed([&] { properties->allocFlags.compressionType = handle; });
}
CUresult cuMemRelease(CUmemGenericAllocationHandle) { return CUDA_SUCCESS; }
CUresult cuMemAddressReserve(CUdeviceptr* address, size_t bytes, size_t, CUdeviceptr, unsigned long long) {
  return cuMemAlloc(address, bytes);
}
CUresult cuMemAddressFree(CUdeviceptr address, size_t) { return cuMemFree(address); }
CUresult cuMemMap(CUdeviceptr, size_t, size_t, CUmemGenericAllocationHandle, unsigned long long) {
  return CUDA_SUCCESS;
}
CUresult cuMemUnmap(CUdeviceptr, size_t) { return CUDA_SUCCESS; }
CUresult cuMemSetAccess(CUdeviceptr, size_t, const CUmemAccessDesc*, size_t) { return CUDA_SUCCESS; }

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t*, CUmodule, const char* name) {
  return succeed([&] { *address = reinterpret_cast<CUdeviceptr>(fake_gpu()->variables[name].data()); });
}
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return std::memcmp(image, "\177ELF", 4) == 0 ? succeed([&] { *module = new CUmod_st; })
                                               : CUDA_ERROR_INVALID_IMAGE;
}
CUresult cuModuleUnload(CUmodule module) {
  return succeed([&] { delete module; });
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return succeed([&] { *function = &module->functions.emplace_back(CUfunc_st{name}); });
}
CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int) { return CUDA_SUCCESS; }
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction, int, size_t shared) {
  return succeed([&] { *blocks = static_cast<int>(8192 / (shared + 1024)); });
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned, CUstream, void** parameters, void**) {
  return succeed([&] {
    FakeGpu& gpu = *fake_gpu();
    gpu.host_ns += gpu.queueing_ns;
    const double end_ns = queue_on_gpu(duration_ns({function->name, gx * gy * gz, bx * by * bz, parameters}));
    if (gpu.launches_block) gpu.host_ns = end_ns;
  });
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  return succeed([&] { *event = new CUevent_st; });
}
CUresult cuEventDestroy(CUevent event) {
  return succeed([&] { delete event; });
}
CUresult cuEventRecord(CUevent event, CUstream) {
  return succeed([&] { event->ns = queue_on_gpu(fake_gpu()->event_ns); });
}
CUresult cuEventQuery(CUevent event) {
  return event->ns > fake_gpu()->host_ns ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}
CUresult cuEventSynchronize(CUevent event) {
  return succeed([&] { fake_gpu()->host_ns = std::max(fake_gpu()->host_ns, event->ns); });
}
CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent stop) {
  return succeed([&] { *ms = static_cast<float>((stop->ns - start->ns) / 1e6); });
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// performance-no-int-to-ptr)
