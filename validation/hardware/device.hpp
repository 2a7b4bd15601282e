#pragma once

#include <functional>

#include "traces/ptx/kernel_launch.hpp"

namespace memwarp {

/// The first real GPU, through the driver library, which is loaded at run time: MEMWARP_CUDA_DRIVER if that
/// is set, and otherwise libcuda.so.1. What it allocates and loads must not outlive it.
class Device {
 public:
  struct Memory {
    uint64_t address = 0;
    std::shared_ptr<void> owner;
    bool is_compressed = false;
  };
  struct Kernel {
    void* function = nullptr;
    std::shared_ptr<void> module;
  };
  struct EventTime {
    double ns = 0;
    bool began_early = false;  ///< Before the host had queued it all, so that the GPU may have waited.
  };

  /// Throws an InputError if there is no driver or no GPU.
  Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  Memory allocate(uint64_t bytes);
  /// The driver may decline, and the memory is then plain.
  Memory allocate_compressible(uint64_t bytes);
  void upload(uint64_t address, std::span<const std::byte> data);
  void download(std::span<std::byte> data, uint64_t address);
  /// Lets other lines push those of a persisting window out of L2.
  void reset_persisting_lines();

  Kernel load(const ptx::CompiledKernel& compiled);
  void set_variable(const Kernel& kernel, const std::string& symbol, std::span<const std::byte> bytes);
  /// Makes room in L2 for a launch's persisting window, and returns as many of its bytes as may persist.
  uint64_t set_l2_aside(uint64_t bytes);
  /// Sets a kernel's shared-memory attributes for a request. Call it before launch(), and outside what is
  /// timed.
  void configure(const Kernel& kernel, const ptx::LaunchRequest& request);
  int resident_blocks(const Kernel& kernel, const ptx::LaunchRequest& request);
  void launch(const Kernel& kernel, const ptx::LaunchRequest& request);
  /// Of what `work` queues. Stopwatch makes a true time of it.
  EventTime time_between_events(const std::function<void()>& work);

  std::string name;
  int architecture = 0;
  int sm_count = 0;
  int max_threads_per_sm = 0;
  uint64_t shared_bytes_per_sm = 0;
  uint64_t reserved_shared_bytes = 0;
  uint64_t l2_bytes = 0;
  uint64_t memory_bytes = 0;

 private:
  void use_window(PersistingWindow window);

  std::shared_ptr<void> library_;
  int ordinal_ = 0;
  uint64_t set_aside_bytes_ = 0;
  PersistingWindow window_;
};

}  // namespace memwarp
