#pragma once

#include "validation/hardware/device.hpp"

namespace memwarp {

/// Times work on a real GPU, with neither the host's pace nor the events' own cost in the result.
class Stopwatch {
 public:
  explicit Stopwatch(Device& device);

  /// The time of what `work` queues. It may be called several times.
  double time_ns(const std::function<void()>& work);
  /// The same, each time with nothing of the workload's in L2, and nothing there to write back.
  double cold_time_ns(const std::function<void()>& work);
  /// Whether some work began before the host had queued all of it, however long the GPU was held.
  bool was_host_limited() const { return was_host_limited_; }

 private:
  double held_time_ns(const std::function<void()>& before, const std::function<void()>& work);
  void flush_caches();

  Device* device_;
  Device::Kernel hold_;
  Device::Kernel evict_;
  Device::Memory evicting_buffer_;
  uint64_t hold_cycles_ = 1 << 18;
  bool was_host_limited_ = false;
  double events_ns_ = 0;
};

}  // namespace memwarp
