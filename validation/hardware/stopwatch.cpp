#include "validation/hardware/stopwatch.hpp"

#include <algorithm>
#include <array>

#include "validation/probes/probe_kernels.hpp"

namespace memwarp {
namespace {

/// Some tens of milliseconds, in which a host fills the driver's whole queue.
constexpr uint64_t kLongestHoldCycles = 1 << 26;
constexpr uint64_t kEvictingL2Sizes = 4;

}  // namespace

Stopwatch::Stopwatch(Device& device)
    : device_(&device),
      hold_(device.load(ptx::compile_kernel(probe_source(), "spin", device.architecture))),
      evict_(device.load(ptx::compile_kernel(probe_source(), "evict", device.architecture))),
      evicting_buffer_(device.allocate(kEvictingL2Sizes * device.l2_bytes)) {
  std::array<double, 9> of_no_work{};
  for (double& ns : of_no_work) ns = time_ns([] {});
  events_ns_ = std::ranges::min(of_no_work);
}

double Stopwatch::time_ns(const std::function<void()>& work) {
  return held_time_ns([] {}, work);
}

double Stopwatch::cold_time_ns(const std::function<void()>& work) {
  return held_time_ns([&] { flush_caches(); }, work);
}

/// A kernel holds the GPU while the host queues the work. If it ends too soon, a longer one is tried.
double Stopwatch::held_time_ns(const std::function<void()>& before, const std::function<void()>& work) {
  for (;; hold_cycles_ *= 2) {
    before();
    device_->launch(hold_, {{1}, {1}, {ptx::Argument::value("cycles", hold_cycles_)}});
    const Device::EventTime time = device_->time_between_events(work);
    if (time.began_early && hold_cycles_ < kLongestHoldCycles) continue;
    was_host_limited_ = was_host_limited_ || time.began_early;
    return time.ns - events_ns_;
  }
}

/// By reading. Writing would leave L2 full of dirty lines, and the timed launch would pay for them.
void Stopwatch::flush_caches() {
  constexpr uint32_t kThreads = 256;
  device_->reset_persisting_lines();
  const auto blocks =
      static_cast<uint32_t>(kEvictingL2Sizes * device_->l2_bytes / sizeof(uint64_t) / kThreads);
  device_->launch(evict_,
                  {{blocks}, {kThreads}, {ptx::Argument::pointer("zeros", evicting_buffer_.address)}});
}

}  // namespace memwarp
