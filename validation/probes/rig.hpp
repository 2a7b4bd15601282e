#pragma once

#include "sim/analysis/launch_result.hpp"
#include "sim/session/session.hpp"
#include "traces/ptx/kernel_launch.hpp"

namespace memwarp {

/// A simulated GPU on which a probe makes its launches. Caches stay warm from one to the next.
class Rig {
 public:
  struct Outcome {
    LaunchResult result;
    std::vector<Time> dispatch_times;  ///< When a block slot was ready for each block.

    /// The mean time in ns from one block to the next, between two of them.
    double ns_per_block(size_t first, size_t last) const {
      return to_ns(dispatch_times[last] - dispatch_times[first]) / static_cast<double>(last - first);
    }
  };

  /// `l2_share` of the config's L2 is kept, for a probe that shrinks its arrays alike.
  explicit Rig(const GpuConfig& config, double l2_share = 1);

  const Buffer& allocate(const std::string& name, uint64_t bytes) { return memory_.allocate(name, bytes); }
  /// Runs a kernel of probes.cu, with no sampling.
  Outcome launch(const std::string& kernel, const ptx::LaunchRequest& request);

 private:
  Session session_;
  DeviceMemory memory_;
};

}  // namespace memwarp
