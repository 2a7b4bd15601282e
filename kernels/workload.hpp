#pragma once

#include <functional>

#include "kernels/parameters.hpp"
#include "traces/ptx/kernel_launch.hpp"

namespace memwarp {

struct LaunchSpec {
  ptx::KernelSource source;
  std::string kernel;
  ptx::LaunchRequest request;
};

/// Results of a whole run beside its time, in the order in which they are shown.
using RunFigures = std::vector<std::pair<std::string, double>>;

/// What is wrong with the result; empty if it is right.
using Check = std::function<std::string()>;

/// Launches over buffers that are filled and ready, and what to do with the results.
struct Workload {
  std::vector<LaunchSpec> launches;
  /// Values for `__constant__` variables, by their names, in each source that declares them.
  std::vector<ptx::Argument> constants;
  std::vector<Check> checks;
  std::vector<std::function<void()>> dumps;
  std::optional<uint64_t> weight_bytes;  ///< With their scales, indices and padding.
  uint64_t weight_count = 0;             ///< Those that were pruned included.
  /// Of the result, against that of the unquantized, unpruned data. Null if nothing is checked.
  std::function<double()> relative_error;
  /// From each launch's time and the gap between two, in microseconds.
  std::function<RunFigures(const std::vector<double>& launches, double gap)> timed_figures;
  std::optional<Parameters> parameters;  ///< A built-in workload's, as they were settled.
  /// Whether nothing but the checks and the dumps will look at the buffers.
  bool is_closed = false;

  /// What the first failing check says: "" if none fails, and nothing if there are none.
  std::optional<std::string> first_fault() const;
};

/// What a program would ask the driver before it chose its launches.
struct GpuProperties {
  int sm_count = 0;
  uint64_t shared_bytes_per_sm = 0;
  uint64_t reserved_shared_bytes = 0;  ///< Of each block.
  int architecture = 0;
};

struct BuildContext {
  DeviceMemory& memory;
  GpuProperties gpu;
  bool with_checks;  ///< If not, no reference is computed.
  /// If this is set, work given to fill() is only listed here, for a run that may never look at the values.
  std::vector<std::function<void()>>* deferred = nullptr;
  int threads = 1;

  /// `work` sets values that no size and no launch argument depends on. It must own what it uses.
  void fill(std::function<void()> work) const {
    deferred == nullptr ? work() : deferred->push_back(std::move(work));
  }
};

/// Calls `work` with the first and the end of each band of 128 rows, on several threads.
void for_each_band(uint64_t rows, int threads, const std::function<void(uint64_t, uint64_t)>& work);

/// Allocates and fills a workload's buffers.
using WorkloadBuilder = std::function<Workload(const BuildContext&)>;

/// The `block` parameter that most workloads have.
Parameter block_parameter(int default_threads);
/// A buffer with a copy of `values`.
template <class T>
const Buffer& allocate_copy(DeviceMemory& memory, const std::string& name, const std::vector<T>& values) {
  const Buffer& buffer = memory.allocate(name, values.size() * sizeof(T));
  std::ranges::copy(values, buffer.as<T>().begin());
  return buffer;
}
/// A null pointer if there is no buffer.
ptx::Argument pointer_to(const Buffer* buffer);

/// A grid of enough blocks for `items`.
Dim3 grid_for(uint64_t items, uint64_t items_per_block);

}  // namespace memwarp
