#include <fmt/format.h>
#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>
#include "apps/cudart/functions.hpp"
#include "apps/cudart/heap.hpp"

using namespace memwarp;
using namespace memwarp::cudart;

namespace {

/// A launch's arguments may hold launches of their own, so the configurations form a stack.
std::vector<cudaLaunchConfig_t>& configurations() {
  thread_local std::vector<cudaLaunchConfig_t> stack;
  return stack;
}

PersistingWindow persisting_window(const Runtime& runtime, const cudaAccessPolicyWindow& window) {
  const double share = window.hitProp == cudaAccessPropertyPersisting ? window.hitRatio : 0;
  const auto bytes = static_cast<uint64_t>(share * static_cast<double>(window.num_bytes));
  const bool is_limited = runtime.context.limits.contains(cudaLimitPersistingL2CacheSize);
  return {address_of(window.base_ptr),
          is_limited ? std::min(bytes, runtime.limit(cudaLimitPersistingL2CacheSize)) : bytes};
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
      request.persisting = persisting_window(runtime, value.accessPolicyWindow);
      break;
    case cudaLaunchAttributeCooperative:
      is_cooperative = value.cooperative != 0;
      break;
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributeSynchronizationPolicy:
      break;
    default:
      runtime.run.warn(fmt::format("launch attribute {} is not modelled", static_cast<int>(attribute.id)));
  }
}

/// Refuses a launch that cannot start with the code that CUDA has for the cause. ProgramRun::launch() finds
/// the causes that are cudaErrorInvalidValue.
void check_launch(Runtime& runtime, const void* function, const ptx::LaunchRequest& request,
                  bool is_cooperative) {
  const ptx::CompiledKernel& kernel = runtime.compiled(function);
  const auto refuse_unless = [&](bool holds, cudaError_t code, std::string_view reason) {
    if (holds) return;
    runtime.run.note_refused_launch(kernel, fmt::format("a launch of '{}' failed: {}", kernel.name, reason));
    throw Refusal{code};
  };
  validate_launch_shape(request.grid, request.block);
  refuse_unless(request.dynamic_shared_bytes <= dynamic_shared_limit(runtime, function),
                cudaErrorInvalidValue,
                "its dynamic shared memory needs a larger cudaFuncAttributeMaxDynamicSharedMemorySize");
  if (kernel.function->max_threads != 0 && request.block.count() > kernel.function->max_threads) return;

  const Dim3 cluster = request.cluster.value_or(required_cluster(runtime, function).value_or(Dim3{}));
  const Dim3 grid = request.grid;
  refuse_unless(
      cluster.count() != 0 && grid.x % cluster.x == 0 && grid.y % cluster.y == 0 && grid.z % cluster.z == 0,
      cudaErrorInvalidClusterSize, "its cluster does not divide its grid");
  refuse_unless(cluster.count() <= largest_cluster(runtime, function), cudaErrorInvalidClusterSize,
                "a cluster needs compute capability 9.0, and has 8 blocks at most, or 16 with "
                "cudaFuncAttributeNonPortableClusterSizeAllowed");
  const Occupancy occupancy =
      occupancy_of(runtime, function, request.block.count(), request.dynamic_shared_bytes);
  const uint64_t per_sm = occupancy.blocks;
  refuse_unless(per_sm != 0, cudaErrorLaunchOutOfResources,
                fmt::format("its block needs more {} than an SM has", occupancy.limiter));
  refuse_unless(!is_cooperative || grid.count() <= per_sm * runtime.run.config().sm.count,
                cudaErrorCooperativeLaunchTooLarge,
                "the blocks of a cooperative launch must all fit the GPU at once");
}

void refuse_if_impossible(Runtime& runtime, const ptx::CompiledKernel& kernel,
                          const std::function<void()>& step) {
  try {
    step();
  } catch (const ImpossibleLaunch& error) {
    runtime.run.note_refused_launch(kernel, error.what());
    throw Refusal{cudaErrorInvalidValue};
  }
}

cudaError_t launch(const void* function, const cudaLaunchConfig_t& shape, void** arguments,
                   bool is_cooperative = false) {
  return Runtime::call([&](Runtime& runtime) {
    const ptx::CompiledKernel& kernel = runtime.compiled(function);
    ptx::LaunchRequest request{.grid = {shape.gridDim.x, shape.gridDim.y, shape.gridDim.z},
                               .block = {shape.blockDim.x, shape.blockDim.y, shape.blockDim.z},
                               .dynamic_shared_bytes = shape.dynamicSmemBytes,
                               .carveout_percent = preferred_carveout(runtime, function),
                               .cluster = runtime.context.kernels[function].cluster};
    request.persisting = persisting_window(
        runtime,
        runtime.stream(shape.stream).attributes[cudaLaunchAttributeAccessPolicyWindow].accessPolicyWindow);
    for (const cudaLaunchAttribute& attribute : std::span(shape.attrs, shape.numAttrs))
      take_attribute(runtime, attribute, request, is_cooperative);
    require(arguments != nullptr || kernel.function->parameters.empty());
    for (const ptx::Variable& parameter : kernel.function->parameters) {
      const auto* value = static_cast<const std::byte*>(arguments[request.arguments.size()]);
      request.arguments.push_back(
          {.name = parameter.name, .bytes = {value, value + parameter.bytes}, .is_untyped = true});
    }
    refuse_if_impossible(runtime, kernel, [&] { check_launch(runtime, function, request, is_cooperative); });
    runtime.submit(shape.stream, cudaGraphNodeTypeKernel, [&kernel, function, request](Runtime& later) {
      ptx::LoadedModule& module = *later.symbols.at(function).image->loaded;
      give_heap(later, module);
      refuse_if_impossible(later, kernel, [&] { later.run.launch(kernel, module, request); });
    });
  });
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// The code that nvcc generates calls these.
// NOLINTBEGIN(bugprone-reserved-identifier)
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

}  // extern "C"
#pragma GCC visibility pop
