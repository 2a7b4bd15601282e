#pragma once

#include <memory>

#include "hwmodels/what_if.hpp"
#include "sim/sampling/options.hpp"
#include "sim/session/launch_counts.hpp"
#include "sim/session/residency.hpp"
#include "traces/stream/block_trace.hpp"

namespace memwarp {

class CompressedMemory;

struct SessionOptions {
  bool warm = true;             ///< Whether a launch finds the caches as the one before left them.
  int threads = 1;              ///< No result depends on it.
  bool keeps_timeline = false;  ///< Whether Activity's samples and blocks are wanted.
  WhatIf what_if;
};

/// A simulated GPU, and the one way in which a launch is timed. Its parts are built once. What L2 and L3
/// hold, and how memory is compressed, last from launch to launch; everything else starts empty each time.
class Session {
 public:
  explicit Session(GpuConfig config, const SessionOptions& options = {});
  Session(Session&& other) noexcept;
  Session& operator=(Session&& other) noexcept;
  ~Session();

  const GpuConfig& config() const { return *config_; }
  /// The same, with the clock that the SMs have in this launch.
  const GpuConfig& config_for(const LaunchInfo& launch) const;
  /// It `repeats` if it was timed before, so that its data is no new copy from the host.
  LaunchCounts launch(const LaunchInfo& launch, BlockSource& blocks, const SamplingOptions& sampling = {},
                      bool repeats = false);

 private:
  struct Hardware;

  LaunchCounts time(Hardware& hardware, const LaunchInfo& launch, BlockSource& blocks,
                    const SamplingOptions& sampling);

  std::unique_ptr<const GpuConfig> config_;
  std::unique_ptr<const GpuConfig> tensor_config_;  ///< Null unless matrix products lower the clock.
  SessionOptions options_;
  std::unique_ptr<Hardware> hardware_;  ///< Null before the first launch, and after one that failed.
  std::unique_ptr<CompressedMemory> compressed_;
};

}  // namespace memwarp
