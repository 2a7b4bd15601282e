#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>

/// A stand-in for libcuda. Its memory is the host's, and its launches go to a function of the test's.
/// It has what makes timing hard: a host that takes time to queue a launch, events that take time, and dirty
/// lines that the launch after a memset has to write back. It runs the kernels `spin` and `evict` itself.
struct FakeGpu {
  struct Launch {
    std::string kernel;
    unsigned blocks;
    unsigned threads;
    void** parameters;
  };

  /// Returns the launch's duration in ns.
  std::function<double(const Launch&)> on_launch = [](const Launch&) { return 5000; };
  bool present = true;
  bool grants_compression = true;
  std::map<std::string, std::array<char, 256>> variables;
  int live_allocations = 0;
  size_t window_bytes = 0;
  int persisting_resets = 0;
  double sm_clock_ghz = 2;
  double queueing_ns = 3000;
  bool launches_block = false;  ///< As under CUDA_LAUNCH_BLOCKING.
  double event_ns = 1500;
  double write_back_ns = 4000;

  bool l2_is_dirty = false;
  double host_ns = 0;
  double gpu_ns = 0;  ///< When all that is queued has ended.
};

extern "C" FakeGpu* fake_gpu();
