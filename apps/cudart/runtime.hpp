#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <cuda_runtime_api.h>
#include "common/error.hpp"
#include "sim/study/program_run.hpp"

namespace memwarp::cudart {

/// What a kernel may take without asking for more.
constexpr uint64_t kDefaultSharedLimit = 48 << 10;
constexpr int kMaxBlockThreads = 1024;

/// What a call returns to the program, thrown from within it.
struct Refusal {
  cudaError_t code;
};

inline void require(bool holds, cudaError_t code = cudaErrorInvalidValue) {
  if (!holds) throw Refusal{code};
}

/// Puts a call's result where the program asked for it.
template <class T>
void give(T* place, const std::type_identity_t<T>& value) {
  require(place != nullptr);
  *place = value;
}

inline void require_device(int device) { require(device == 0, cudaErrorInvalidDevice); }
inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }
inline void* pointer_to(uint64_t address) { return std::bit_cast<void*>(address); }

/// Above the values that stand for the default streams. The caller holds the runtime's lock.
template <class Handle>
Handle new_handle() {
  static uintptr_t serial = 16;
  return std::bit_cast<Handle>(++serial);
}

/// One fat binary of the program. Its PTX is read when it is first needed.
struct Image {
  const std::byte* fat_binary = nullptr;
  int architecture = 0;  ///< Of its PTX.
  ptx::KernelSource source;
  std::shared_ptr<const ptx::Module> module;
  std::optional<ptx::LoadedModule> loaded;
};

/// A kernel or a variable, which the program names by the address of its stand-in on the host.
struct Symbol {
  Image* image = nullptr;
  std::string name;
  std::optional<ptx::CompiledKernel> kernel;
  std::optional<uint64_t> address;  ///< Of a variable, once it has been asked for.
};

/// What the program has set for one kernel.
struct KernelSettings {
  std::optional<int> carveout_percent;
  std::optional<int> max_dynamic_shared_bytes;
  std::optional<Dim3> cluster;
  bool allows_large_clusters = false;
};

class Runtime;
/// A launch, a copy or the like, with all that it needs.
using Work = std::function<void(Runtime&)>;

struct GraphNode {
  cudaGraphNode_t handle = nullptr;
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  Work work;
  std::vector<cudaGraphNode_t> dependencies;
};
using Graph = std::vector<GraphNode>;

/// All work is done at once or captured, so a stream holds none.
struct Stream {
  unsigned flags = 0;
  int priority = 0;
  std::map<cudaStreamAttrID, cudaStreamAttrValue> attributes;
  cudaGraph_t capture = nullptr;
};

struct EventState {
  bool has_timing = true;
  std::optional<double> time_us;  ///< Once it has been recorded.
  cudaGraph_t capture = nullptr;  ///< That it was last recorded in. A stream that waits for it joins that.
};

/// What cudaDeviceReset() discards, with the allocations and the variables' values.
struct DeviceState {
  std::map<cudaStream_t, Stream> streams{{nullptr, {}}, {cudaStreamLegacy, {}}, {cudaStreamPerThread, {}}};
  /// The last one to be given work that could overlap with another's.
  std::optional<cudaStream_t> busy_stream;
  std::map<cudaEvent_t, EventState> events;
  std::map<cudaGraph_t, Graph> graphs;
  std::map<cudaGraph_t, cudaStream_t> captures;  ///< Those under way, with the streams that began them.
  std::map<cudaGraphExec_t, Graph> executables;
  std::optional<uint64_t> heap;  ///< Its address, once a kernel may call malloc.
  std::map<const void*, KernelSettings> kernels;
  std::map<cudaLimit, size_t> limits;  ///< Those that have been set.
  cudaFuncCache cache_preference = cudaFuncCachePreferNone;
  unsigned flags = 0;
};

struct Allocation {
  enum class Origin : uint8_t { kDevice, kPool, kManaged, kHost, kRegistered };

  Origin origin = Origin::kDevice;
  unsigned flags = 0;
  cudaMemPool_t pool = nullptr;
};

/// It gives back what is freed at once, so it reserves only what is in use.
struct MemoryPool {
  std::map<cudaMemPoolAttr, uint64_t> attributes;  ///< Those that are not at their defaults.
};

/// The state behind the runtime's functions.
class Runtime {
 public:
  /// It lasts until the program exits.
  static Runtime& instance();

  /// Calls `action`, alone, and turns what it throws into CUDA's errors. A kernel's fault makes all later
  /// calls fail.
  static cudaError_t call(const std::function<void(Runtime&)>& action);
  static cudaError_t& last_error();
  /// For a function that has nothing to do but report an earlier fault.
  static cudaError_t succeed() {
    return call([](Runtime&) {});
  }
  static cudaError_t warn(const std::string& text) {
    return call([&](Runtime& runtime) { runtime.run.warn(text); });
  }
  template <class T>
  static cudaError_t answer(T* place, const std::type_identity_t<T>& value, int device = 0) {
    return call([&](Runtime&) {
      require_device(device);
      give(place, value);
    });
  }

  Image& load(Image& image);
  Symbol& symbol(const void* host, cudaError_t if_unknown);
  const ptx::CompiledKernel& compiled(const void* function);
  /// Of a `__device__`, `__managed__` or `__constant__` variable.
  const Buffer& variable(const void* host);

  /// Null for no bytes.
  void* allocate(size_t bytes, const Allocation& how);
  /// Refuses a pointer that is not the start of an allocation of one of those origins.
  void release(void* pointer, std::initializer_list<Allocation::Origin> origins);
  /// Null for the host's ordinary memory. Refuses a range that starts in a buffer and leaves it, or lies in
  /// one that was freed.
  const Buffer* buffer_of(const void* pointer, size_t bytes);
  void reset();

  Stream& stream(cudaStream_t handle);
  /// The graph that the stream's work goes into, or null. Each thread has its own for the default streams.
  cudaGraph_t& capture_of(cudaStream_t handle);
  /// Notes whether the stream's work would overlap with another's.
  void occupy(cudaStream_t handle);
  /// Does the work now, unless the stream is being captured.
  void submit(cudaStream_t handle, cudaGraphNodeType type, Work work);
  size_t limit(cudaLimit which) const;

  ProgramRun run;
  std::deque<Image> images;
  std::map<const void*, Symbol> symbols;
  DeviceState context;
  std::map<uint64_t, Allocation> allocations;  ///< By address.
  uint64_t allocation_count = 0;               ///< Of all that there have been.
  cudaMemPool_t default_pool = new_handle<cudaMemPool_t>();
  cudaMemPool_t current_pool = default_pool;
  std::map<cudaMemPool_t, MemoryPool> pools{{default_pool, {}}};
  cudaError_t fault = cudaSuccess;

 private:
  explicit Runtime(ProgramRequest request) : run(std::move(request)) {}

  cudaError_t attempt(const std::function<void(Runtime&)>& action);
  void erase_allocation(uint64_t address);

  std::recursive_mutex mutex_;
};

}  // namespace memwarp::cudart
