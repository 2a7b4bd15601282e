#include <fmt/format.h>
#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>
#include "apps/cudart/runtime.hpp"
#include "sim/engine/gpu.hpp"
#include "traces/ptx/lower/unit_builder.hpp"

using namespace memwarp;
using namespace memwarp::cudart;

namespace {

/// What the compiler passes for each of the program's fat binaries.
struct FatBinaryWrapper {
  int magic;
  int version;
  const std::byte* data;
};

/// A launch's arguments may hold launches of their own, so the configurations form a stack.
std::vector<cudaLaunchConfig_t>& configurations() {
  thread_local std::vector<cudaLaunchConfig_t> stack;
  return stack;
}

Symbol& kernel_at(Runtime& runtime, const void* host) {
  return runtime.symbol(host, cudaErrorInvalidDeviceFunction);
}

void register_symbol(void** image, const void* host, const char* name) {
  Runtime::call([&](Runtime& runtime) {
    runtime.symbols.try_emplace(host, Symbol{reinterpret_cast<Image*>(image), name});
  });
}

uint64_t dynamic_shared_limit(Runtime& runtime, Symbol& kernel) {
  return kernel.max_dynamic_shared_bytes.value_or(kDefaultSharedLimit -
                                                  runtime.compiled(kernel).resources.shared_bytes);
}

/// -1 leaves the choice to the driver.
std::optional<int> carveout_of(int percent) {
  require(percent >= -1 && percent <= 100);
  return percent < 0 ? std::nullopt : std::optional(percent);
}

void take_attribute(Runtime& runtime, const cudaLaunchAttribute& attribute, ptx::LaunchRequest& request,
                    bool& is_cooperative) {
  const cudaLaunchAttributeValue& value = attribute.val;
  switch (attribute.id) {
    case cudaLaunchAttributeClusterDimension:
      request.cluster = Dim3{value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
      break;
    case cudaLaunchAttributePreferredSharedMemoryCarveout:
      request.carveout_percent = carveout_of(static_cast<int>(value.sharedMemCarveout));
      break;
    case cudaLaunchAttributeAccessPolicyWindow:
      request.persisting = persisting_window(value.accessPolicyWindow);
      break;
    case cudaLaunchAttributeCooperative:
      is_cooperative = value.cooperative != 0;
      break;
    case cudaLaunchAttributeIgnore:
      break;
    default:
      runtime.run.warn(fmt::format("launch attribute {} is not modelled", static_cast<int>(attribute.id)));
  }
}

Occupancy occupancy_of(Runtime& runtime, const void* function, uint64_t threads,
                       size_t dynamic_shared_bytes) {
  Symbol& kernel = kernel_at(runtime, function);
  const ptx::KernelResources& resources = runtime.compiled(kernel).resources;
  require(threads > 0);
  if (threads > kMaxBlockThreads || dynamic_shared_bytes > dynamic_shared_limit(runtime, kernel)) return {};
  return compute_occupancy(runtime.run.config().sm,
                           {static_cast<int>(threads), resources.registers,
                            resources.shared_bytes + dynamic_shared_bytes, kernel.carveout_percent});
}

cudaError_t launch(const void* function, const cudaLaunchConfig_t& shape, void** arguments,
                   bool is_cooperative = false) {
  return Runtime::call([&](Runtime& runtime) {
    Symbol& kernel = kernel_at(runtime, function);
    const ptx::CompiledKernel& compiled = runtime.compiled(kernel);
    ptx::LaunchRequest request{.grid = {shape.gridDim.x, shape.gridDim.y, shape.gridDim.z},
                               .block = {shape.blockDim.x, shape.blockDim.y, shape.blockDim.z},
                               .dynamic_shared_bytes = shape.dynamicSmemBytes,
                               .carveout_percent = kernel.carveout_percent,
                               .persisting = runtime.windows[shape.stream]};
    for (const cudaLaunchAttribute& attribute : std::span(shape.attrs, shape.numAttrs))
      take_attribute(runtime, attribute, request, is_cooperative);
    if (shape.dynamicSmemBytes > dynamic_shared_limit(runtime, kernel)) {
      runtime.run.warn(
          fmt::format("a launch of '{}' failed: its dynamic shared memory needs a larger "
                      "cudaFuncAttributeMaxDynamicSharedMemorySize",
                      compiled.name));
      throw Refusal{cudaErrorInvalidValue};
    }
    if (is_cooperative) {
      const uint64_t per_sm =
          occupancy_of(runtime, function, request.block.count(), shape.dynamicSmemBytes).blocks;
      require(request.grid.count() <= per_sm * runtime.run.config().sm.count,
              cudaErrorCooperativeLaunchTooLarge);
    }
    for (const ptx::Variable& parameter : compiled.function->parameters) {
      const auto* value = static_cast<const std::byte*>(arguments[request.arguments.size()]);
      request.arguments.push_back(
          {.name = parameter.name, .bytes = {value, value + parameter.bytes}, .is_untyped = true});
    }
    if (runtime.was_reset && !compiled.module->variables.empty())
      runtime.run.warn(
          "cudaDeviceReset does not give __device__ and __constant__ variables their first values again");
    runtime.run.launch(compiled, *kernel.image->loaded, request);
  });
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// These have no public header. The code that nvcc generates calls them, and the names are its choice.
// NOLINTBEGIN(bugprone-reserved-identifier)
void** __cudaRegisterFatBinary(void* wrapper) {
  return reinterpret_cast<void**>(
      &Runtime::instance().images.emplace_back(Image{static_cast<FatBinaryWrapper*>(wrapper)->data}));
}
void __cudaRegisterFatBinaryEnd(void** /*image*/) {}
void __cudaUnregisterFatBinary(void** /*image*/) {}
char __cudaInitModule(void** /*image*/) { return 1; }

void __cudaRegisterFunction(void** image, const char* host, char* /*device*/, const char* name) {
  register_symbol(image, host, name);
}
void __cudaRegisterVar(void** image, char* host, char* /*device*/, const char* name) {
  register_symbol(image, host, name);
}

void __cudaRegisterManagedVar(void** image, void** host, char* /*device*/, const char* name) {
  register_symbol(image, static_cast<void*>(host), name);
  Runtime::call([&](Runtime& runtime) { *host = runtime.variable(static_cast<void*>(host)).data(); });
  register_symbol(image, *host, name);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  configurations().push_back({grid, block, shared_bytes, stream});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void* stream) {
  if (configurations().empty()) return cudaErrorMissingConfiguration;
  const cudaLaunchConfig_t shape = configurations().back();
  configurations().pop_back();
  *grid = shape.gridDim;
  *block = shape.blockDim;
  *shared_bytes = shape.dynamicSmemBytes;
  *static_cast<cudaStream_t*>(stream) = shape.stream;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(function));
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return launch(kernel, {grid, block, shared_bytes, stream}, arguments);
}
// NOLINTEND(bugprone-reserved-identifier)

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return __cudaGetKernel(kernel, function);
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return launch(function, {grid, block, shared_bytes, stream}, arguments);
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  return launch(function, {grid, block, shared_bytes, stream}, arguments, true);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* shape, const void* function, void** arguments) {
  return launch(function, *shape, arguments);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return Runtime::call([&](Runtime& runtime) {
    Symbol& kernel = kernel_at(runtime, function);
    const ptx::CompiledKernel& compiled = runtime.compiled(kernel);
    int threads = compiled.function->max_threads == 0 ? kMaxBlockThreads
                                                      : static_cast<int>(compiled.function->max_threads);
    while (threads > kWarpSize && occupancy_of(runtime, function, threads, 0).blocks == 0)
      threads -= kWarpSize;
    *attributes = {.sharedSizeBytes = compiled.resources.shared_bytes,
                   .localSizeBytes = compiled.resources.stack_bytes,
                   .maxThreadsPerBlock = threads,
                   .numRegs = compiled.resources.registers,
                   .ptxVersion = kernel.image->architecture,
                   .binaryVersion = compiled.architecture,
                   .maxDynamicSharedSizeBytes = static_cast<int>(dynamic_shared_limit(runtime, kernel)),
                   .preferredShmemCarveout = kernel.carveout_percent.value_or(-1)};
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return Runtime::call([&](Runtime& runtime) {
    Symbol& kernel = kernel_at(runtime, function);
    const SmConfig& sm = runtime.run.config().sm;
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      require(value >= 0 &&
              value + sm.shared_reserved + runtime.compiled(kernel).resources.shared_bytes <= sm.shared_size);
      kernel.max_dynamic_shared_bytes = value;
    } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
      kernel.carveout_percent = carveout_of(value);
    } else if (attribute != cudaFuncAttributeNonPortableClusterSizeAllowed) {
      runtime.run.warn(fmt::format("function attribute {} is not modelled", static_cast<int>(attribute)));
    }
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache preference) {
  const int share = preference == cudaFuncCachePreferShared ? 100
                    : preference == cudaFuncCachePreferL1   ? 0
                                                            : 50;
  return cudaFuncSetAttribute(function, cudaFuncAttributePreferredSharedMemoryCarveout,
                              preference == cudaFuncCachePreferNone ? -1 : share);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                          size_t shared_bytes) {
  return Runtime::call([&](Runtime& runtime) {
    *blocks = occupancy_of(runtime, function, std::max(threads, 0), shared_bytes).blocks;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned /*flags*/) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}

}  // extern "C"
#pragma GCC visibility pop
