#pragma once

#include "sim/study/run.hpp"
#include "validation/hardware/stopwatch.hpp"

namespace memwarp {

/// A workload whose buffers and kernels are on a real GPU.
class DeviceWorkload {
 public:
  DeviceWorkload(Device& device, const ResolvedWorkload& workload, bool with_checks);

  /// Makes the launches once, and returns Workload::first_fault().
  std::optional<std::string> run_and_check();
  /// The median over several passes of the launches, each after the caches were flushed.
  double cold_time_us(Stopwatch& stopwatch);
  /// The mean over passes made back to back, gaps included.
  double warm_time_us(Stopwatch& stopwatch);
  size_t launch_count() const { return kernels_.size(); }
  /// For each buffer that asked for it.
  std::map<std::string, bool> compression_granted() const;

 private:
  uint64_t relocate(uint64_t address) const;
  void relocate(ptx::Argument& argument) const;
  void queue(size_t launch);

  Device* device_;
  DeviceMemory host_;
  Workload workload_;
  std::vector<Device::Memory> buffers_;
  std::vector<Device::Kernel> kernels_;
};

/// The built-in config that has the device's name in it. Empty if there is none.
std::string builtin_gpu_for(const Device& device);

}  // namespace memwarp
