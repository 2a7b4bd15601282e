#pragma once

#include "traces/hazard.hpp"
#include "traces/ptx/arguments.hpp"
#include "traces/ptx/execute/parallel_executor.hpp"
#include "traces/ptx/lower/loaded_module.hpp"

namespace memwarp::ptx {

/// What stands between <<< and >>> and in the parentheses after them.
struct LaunchRequest {
  Dim3 grid;
  Dim3 block;
  std::vector<Argument> arguments;
  uint64_t dynamic_shared_bytes = 0;
  std::optional<int> carveout_percent;
  PersistingWindow persisting;
  std::optional<Dim3> cluster;  ///< Unless the kernel names its own.
};

/// A kernel that is ready to run: taking its blocks executes them.
class KernelLaunch {
 public:
  KernelLaunch(const CompiledKernel& kernel, LoadedModule& module, const DeviceMemory& memory,
               const LaunchRequest& request, const ExecutionOptions& options = {});

  const LaunchInfo& info() const { return info_; }
  BlockSource& blocks() { return *executor_; }
  /// Whether an address, a branch or a printf depends on loaded data.
  bool is_data_dependent() const { return program_->data_dependent; }
  /// The same blocks once more, which change no memory. Only for a launch that is not data dependent.
  std::unique_ptr<BlockSource> trace_again() const;
  /// Likewise, in place of blocks(). Without values, a search for hazards can only rule them out.
  BlockSource& trace_for_suspects();
  /// Whether that has met what may be a hazard. Then blocks() can tell.
  bool has_suspects() const { return !suspects_.hazards().empty(); }
  /// Complete once the blocks have run.
  std::vector<std::string> warnings() const;
  /// Likewise.
  const std::vector<Hazard>& hazards() const { return findings_.hazards(); }

 private:
  std::shared_ptr<const Program> program_;
  LaunchInfo info_;
  const DeviceMemory* memory_;
  mutable std::vector<std::byte> constants_;  ///< No kernel can write them.
  uint64_t max_steps_;
  bool finds_hazards_;
  Findings findings_{info_};
  Findings suspects_{info_};
  std::unique_ptr<ParallelExecutor> executor_;
  std::unique_ptr<ParallelExecutor> tracer_;  ///< Of trace_for_suspects().
};

}  // namespace memwarp::ptx
