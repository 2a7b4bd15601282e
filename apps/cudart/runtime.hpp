#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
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

inline PersistingWindow persisting_window(const cudaAccessPolicyWindow& window) {
  const double share = window.hitProp == cudaAccessPropertyPersisting ? window.hitRatio : 0;
  return {reinterpret_cast<uint64_t>(window.base_ptr),
          static_cast<uint64_t>(share * static_cast<double>(window.num_bytes))};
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
  std::optional<int> carveout_percent;
  std::optional<int> max_dynamic_shared_bytes;
};

/// The state behind the runtime's functions. All work is done at once, so streams need none.
class Runtime {
 public:
  /// It lasts until the program exits, and writes the results then.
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

  Image& load(Image& image);
  Symbol& symbol(const void* host, cudaError_t if_unknown);
  const ptx::CompiledKernel& compiled(Symbol& kernel);
  /// The bytes of a `__device__` or `__constant__` variable.
  std::span<std::byte> variable(const void* host);

  void* allocate(size_t bytes, cudaMemoryType type);
  void release(void* pointer);
  void release_all();
  bool is_constant(const void* pointer);
  /// Refuses a range that starts in an allocation and leaves it, or lies in one that was freed.
  cudaMemoryType type_of(const void* pointer, size_t bytes = 0);

  ProgramRun run;
  std::deque<Image> images;
  std::map<const void*, Symbol> symbols;
  std::map<cudaStream_t, PersistingWindow> windows;
  cudaError_t fault = cudaSuccess;
  bool was_reset = false;
  /// They can be read back, and change nothing. These are CUDA's defaults.
  std::map<cudaLimit, size_t> limits{
      {cudaLimitStackSize, 1 << 10}, {cudaLimitPrintfFifoSize, 1 << 20}, {cudaLimitMallocHeapSize, 8 << 20}};

 private:
  explicit Runtime(ProgramRequest request) : run(std::move(request)) {}

  std::recursive_mutex mutex_;
  std::map<uint64_t, cudaMemoryType> types_;  ///< Of each allocation that there has been, by address.
  std::string fault_text_;
};

}  // namespace memwarp::cudart
