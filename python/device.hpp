#pragma once

#include <map>
#include <memory>
#include <optional>

#include "sim/study/program_run.hpp"

namespace memwarp {

/// A kernel of a PTX module, ready for one Device.
struct DeviceKernel {
  ptx::CompiledKernel compiled;
  ptx::LoadedModule module;
};

/// The GPU of a Python program, as the stand-in runtime is that of a CUDA program.
class Device {
 public:
  /// If the request has no folder for its results, the device keeps them itself.
  explicit Device(ProgramRequest request);

  /// By Triton's names, where it has any.
  std::map<std::string, int64_t> properties() const;
  /// Simulated, since the device was made.
  double clock_us() const { return run_.clock_us(); }

  /// Lets kernels reach the host's bytes in place, until unmap(). Returns their address on the device.
  uint64_t map(const std::string& name, uintptr_t host_address, uint64_t bytes);
  void unmap(uint64_t address) { run_.memory().release(address); }

  DeviceKernel load(const std::string& ptx, const std::string& name);
  void launch(DeviceKernel& kernel, const ptx::LaunchRequest& request);
  /// Of the launches so far.
  RunResult result() const;
  /// For a program that exits in order.
  void finish() { run_.finish(); }

 private:
  ProgramRequest with_results_folder(ProgramRequest request);

  std::optional<TemporaryFolder> own_results_;
  ProgramRun run_;
};

}  // namespace memwarp
