#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>

/// A stand-in for libcuda. Its memory is the host's, and its launches go to a function of the test's.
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
  double clock_ns = 0;
};

extern "C" FakeGpu* fake_gpu();
