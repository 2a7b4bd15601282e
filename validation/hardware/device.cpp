#include "validation/hardware/device.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <cstdlib>

#include "common/error.hpp"

namespace memwarp {
namespace {

template <class Function>
Function* find_function(void* library, const char* name) {
  void* function = dlsym(library, name);
  if (function == nullptr) throw InputError("the GPU's driver is too old: it has no {}", name);
  return reinterpret_cast<Function*>(function);
}

// cuda.h maps some names to their versioned symbols, so a name must be expanded before it is quoted.
#define MEMWARP_QUOTE(name) #name
#define MEMWARP_DRIVER(library, function) find_function<decltype(function)>(library, MEMWARP_QUOTE(function))
#define MEMWARP_CALL(function, ...) \
  check(library_.get(), MEMWARP_DRIVER(library_.get(), function)(__VA_ARGS__), #function)

void check(void* library, CUresult result, const char* call) {
  if (result == CUDA_SUCCESS) return;
  const char* text = nullptr;
  MEMWARP_DRIVER(library, cuGetErrorString)(result, &text);
  const std::string cause = text != nullptr ? text : fmt::format("error {}", static_cast<int>(result));
  if (result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_ASSERT ||
      (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED)) {
    throw KernelFault("on the GPU: {}", cause);
  }
  if (std::string_view(call) == "cuInit")
    throw InputError("measure needs an NVIDIA GPU, and there is none: {}", cause);
  throw InputError("the GPU's driver failed in {}: {}", call, cause);
}

}  // namespace

Device::Device() {
  const char* chosen = std::getenv("MEMWARP_CUDA_DRIVER");
  void* library = dlopen(chosen != nullptr ? chosen : "libcuda.so.1", RTLD_NOW | RTLD_NODELETE);
  if (library == nullptr)
    throw InputError("measure needs an NVIDIA GPU, and there is no driver for one ({}). 'run' needs no GPU",
                     dlerror());
  library_.reset(library, dlclose);
  MEMWARP_CALL(cuInit, 0);
  MEMWARP_CALL(cuDeviceGet, &ordinal_, 0);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    MEMWARP_CALL(cuDeviceGetAttribute, &value, which, ordinal_);
    return value;
  };
  std::array<char, 256> text{};
  MEMWARP_CALL(cuDeviceGetName, text.data(), static_cast<int>(text.size() - 1), ordinal_);
  name = text.data();
  architecture = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                 attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  sm_count = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  max_threads_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  shared_bytes_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  reserved_shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
  l2_bytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  MEMWARP_CALL(cuDeviceTotalMem, &memory_bytes, ordinal_);
  CUcontext context = nullptr;
  MEMWARP_CALL(cuDevicePrimaryCtxRetain, &context, ordinal_);
  MEMWARP_CALL(cuCtxSetCurrent, context);
}

Device::~Device() {
  // A destructor must not throw, so this does without the check that the function exists.
  if (void* release = dlsym(library_.get(), "cuDevicePrimaryCtxRelease_v2"))
    reinterpret_cast<decltype(&cuDevicePrimaryCtxRelease)>(release)(ordinal_);
}

Device::Memory Device::allocate(uint64_t bytes) {
  CUdeviceptr address = 0;
  MEMWARP_CALL(cuMemAlloc, &address, std::max<uint64_t>(bytes, 1));
  Memory memory{address,
                std::shared_ptr<void>(nullptr, [address, release = MEMWARP_DRIVER(library_.get(), cuMemFree)](
                                                   void*) { release(address); })};
  MEMWARP_CALL(cuMemsetD8, address, 0, bytes);
  return memory;
}

Device::Memory Device::allocate_compressible(uint64_t bytes) {
  int supported = 0;
  MEMWARP_CALL(cuDeviceGetAttribute, &supported, CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED, ordinal_);
  if (supported == 0) return allocate(bytes);
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, ordinal_};
  properties.allocFlags.compressionType = CU_MEM_ALLOCATION_COMP_GENERIC;
  size_t granule = 0;
  MEMWARP_CALL(cuMemGetAllocationGranularity, &granule, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  const size_t size = round_up<size_t>(std::max<uint64_t>(bytes, 1), granule);

  CUmemGenericAllocationHandle handle = 0;
  MEMWARP_CALL(cuMemCreate, &handle, size, &properties, 0);
  // The mapping keeps the memory alive once the handle is released.
  const std::shared_ptr<void> held(
      nullptr, [handle, release = MEMWARP_DRIVER(library_.get(), cuMemRelease)](void*) { release(handle); });
  MEMWARP_CALL(cuMemGetAllocationPropertiesFromHandle, &properties, handle);
  CUdeviceptr address = 0;
  MEMWARP_CALL(cuMemAddressReserve, &address, size, 0, 0, 0);
  const auto free = [address, size, unmap = MEMWARP_DRIVER(library_.get(), cuMemUnmap),
                     release = MEMWARP_DRIVER(library_.get(), cuMemAddressFree)](void*) {
    unmap(address, size);
    release(address, size);
  };
  Memory memory{address, std::shared_ptr<void>(nullptr, free),
                properties.allocFlags.compressionType == CU_MEM_ALLOCATION_COMP_GENERIC};
  MEMWARP_CALL(cuMemMap, address, size, 0, handle, 0);
  const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, ordinal_}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  MEMWARP_CALL(cuMemSetAccess, address, size, &access, 1);
  return memory;
}

void Device::upload(uint64_t address, std::span<const std::byte> data) {
  MEMWARP_CALL(cuMemcpyHtoD, address, data.data(), data.size());
}
void Device::download(std::span<std::byte> data, uint64_t address) {
  MEMWARP_CALL(cuMemcpyDtoH, data.data(), address, data.size());
}

void Device::reset_persisting_lines() {
  if (set_aside_bytes_ != 0)
    check(library_.get(), MEMWARP_DRIVER(library_.get(), cuCtxResetPersistingL2Cache)(),
          "cuCtxResetPersistingL2Cache");
}

Device::Kernel Device::load(const ptx::CompiledKernel& compiled) {
  CUmodule module = nullptr;
  MEMWARP_CALL(cuModuleLoadData, &module, compiled.cubin.data());
  Kernel kernel{nullptr, std::shared_ptr<CUmod_st>(module, MEMWARP_DRIVER(library_.get(), cuModuleUnload))};
  CUfunction function = nullptr;
  MEMWARP_CALL(cuModuleGetFunction, &function, module, compiled.function->name.c_str());
  kernel.function = function;
  return kernel;
}

void Device::set_variable(const Kernel& kernel, const std::string& symbol, std::span<const std::byte> bytes) {
  CUdeviceptr address = 0;
  MEMWARP_CALL(cuModuleGetGlobal, &address, nullptr, static_cast<CUmodule>(kernel.module.get()),
               symbol.c_str());
  upload(address, bytes);
}

uint64_t Device::set_l2_aside(uint64_t bytes) {
  int most = 0;
  MEMWARP_CALL(cuDeviceGetAttribute, &most, CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE, ordinal_);
  const uint64_t granted = std::min<uint64_t>(bytes, most);
  set_aside_bytes_ = std::max(set_aside_bytes_, granted);
  MEMWARP_CALL(cuCtxSetLimit, CU_LIMIT_PERSISTING_L2_CACHE_SIZE, set_aside_bytes_);
  return granted;
}

void Device::use_window(PersistingWindow window) {
  if (window.address == window_.address && window.bytes == window_.bytes) return;
  window_ = window;
  CUstreamAttrValue value{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver wants a device address as a pointer
  value.accessPolicyWindow = {reinterpret_cast<void*>(window.address), window.bytes, 1,
                              CU_ACCESS_PROPERTY_PERSISTING, CU_ACCESS_PROPERTY_STREAMING};
  MEMWARP_CALL(cuStreamSetAttribute, nullptr, CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW, &value);
}

void Device::configure(const Kernel& kernel, const ptx::LaunchRequest& request) {
  auto* function = static_cast<CUfunction>(kernel.function);
  MEMWARP_CALL(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
               static_cast<int>(request.dynamic_shared_bytes));
  MEMWARP_CALL(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
               request.carveout_percent.value_or(-1));
}

int Device::resident_blocks(const Kernel& kernel, const ptx::LaunchRequest& request) {
  configure(kernel, request);
  int blocks = 0;
  MEMWARP_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, static_cast<CUfunction>(kernel.function),
               static_cast<int>(request.block.count()), request.dynamic_shared_bytes);
  return blocks;
}

void Device::launch(const Kernel& kernel, const ptx::LaunchRequest& request) {
  if (request.cluster || std::ranges::any_of(request.arguments, &ptx::Argument::is_tensor_map))
    throw InputError(
        "measure cannot launch with a tensor map, or with a cluster that the kernel does not name itself");
  use_window(request.persisting);
  std::vector<void*> parameters;
  parameters.reserve(request.arguments.size());
  for (const ptx::Argument& argument : request.arguments)
    parameters.push_back(const_cast<std::byte*>(argument.bytes.data()));
  MEMWARP_CALL(cuLaunchKernel, static_cast<CUfunction>(kernel.function), request.grid.x, request.grid.y,
               request.grid.z, request.block.x, request.block.y, request.block.z,
               static_cast<unsigned>(request.dynamic_shared_bytes), nullptr, parameters.data(), nullptr);
}

Device::EventTime Device::time_between_events(const std::function<void()>& work) {
  const auto make_event = [&] {
    CUevent event = nullptr;
    MEMWARP_CALL(cuEventCreate, &event, CU_EVENT_DEFAULT);
    return std::shared_ptr<CUevent_st>(event, MEMWARP_DRIVER(library_.get(), cuEventDestroy));
  };
  const auto start = make_event();
  const auto stop = make_event();
  MEMWARP_CALL(cuEventRecord, start.get(), nullptr);
  work();
  MEMWARP_CALL(cuEventRecord, stop.get(), nullptr);
  const bool began_early = MEMWARP_DRIVER(library_.get(), cuEventQuery)(start.get()) != CUDA_ERROR_NOT_READY;
  MEMWARP_CALL(cuEventSynchronize, stop.get());
  float milliseconds = 0;
  // The unversioned symbol is in every driver.
  check(library_.get(),
        find_function<decltype(cuEventElapsedTime)>(library_.get(), "cuEventElapsedTime")(
            &milliseconds, start.get(), stop.get()),
        "cuEventElapsedTime");
  return {1e6 * milliseconds, began_early};
}

}  // namespace memwarp
