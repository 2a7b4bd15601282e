#include "traces/ptx/kernel_launch.hpp"

#include <algorithm>
#include "common/error.hpp"
#include "traces/ptx/lower/lower.hpp"

namespace memwarp::ptx {
namespace {

Dim3 cluster_of(const CompiledKernel& kernel, const LaunchRequest& request) {
  const std::vector<uint64_t>& sizes = kernel.function->required_cluster;
  const auto size = [&](size_t axis) { return static_cast<uint32_t>(sizes[axis]); };
  const Dim3 cluster = sizes.empty() ? request.cluster.value_or(Dim3{}) : Dim3{size(0), size(1), size(2)};
  if (request.cluster.value_or(cluster) != cluster)
    throw ImpossibleLaunch("impossible launch: '{}' requires a cluster of {} x {} x {}", kernel.name,
                           cluster.x, cluster.y, cluster.z);
  if (cluster != Dim3{} && kernel.architecture < 90)
    throw ImpossibleLaunch("impossible launch: clusters need compute capability 9.0");
  return cluster;
}

void validate_request(const CompiledKernel& kernel, const LaunchRequest& request) {
  constexpr uint64_t kMaxSharedBytes = 1 << (kRankShift - 1);
  validate_launch_shape(request.grid, request.block, cluster_of(kernel, request));
  const Function& function = *kernel.function;
  const Dim3 block = request.block;
  if (function.max_threads != 0 && block.count() > function.max_threads) {
    throw ImpossibleLaunch(
        "impossible launch: a block has {} threads, but the launch bounds of '{}' allow {}", block.count(),
        kernel.name, function.max_threads);
  }
  const std::vector<uint64_t>& required = function.required_block;
  if (!required.empty() && required != std::vector<uint64_t>{block.x, block.y, block.z}) {
    throw ImpossibleLaunch("impossible launch: '{}' requires a block of {} x {} x {}", kernel.name,
                           required[0], required[1], required[2]);
  }
  if (request.dynamic_shared_bytes > kMaxSharedBytes) {
    throw ImpossibleLaunch("impossible launch: no GPU has {} bytes of shared memory",
                           request.dynamic_shared_bytes);
  }
}

/// An estimate must not make impossible a launch that ptxas may well have fitted.
void estimate_resources(const CompiledKernel& kernel, const Program& program, LaunchInfo& info) {
  constexpr uint64_t kRegistersOfBlock = 65536;
  const uint64_t threads =
      round_up<uint64_t>(std::max(info.block.count(), kernel.function->max_threads), 128);
  info.registers_per_thread = std::min({program.estimated_registers, kernel.max_registers.value_or(INT32_MAX),
                                        static_cast<int>(kRegistersOfBlock / threads / 8 * 8)});
  for (const BufferInfo& variable : program.shared_variables)
    info.static_shared_bytes = variable.address + variable.bytes;
}

}  // namespace

KernelLaunch::KernelLaunch(const CompiledKernel& kernel, LoadedModule& module, const DeviceMemory& memory,
                           const LaunchRequest& request, const ExecutionOptions& options)
    : memory_(&memory), max_steps_(options.max_steps), finds_hazards_(options.find_hazards) {
  validate_request(kernel, request);
  const std::vector<std::byte> parameters = pack_arguments(kernel, request.arguments);
  std::shared_ptr<const Program>& known =
      module.program({kernel.function, kernel.machine_code, finds_hazards_});
  if (!known) known = lower(kernel, module, finds_hazards_);
  program_ = known;
  info_ = {.kernel = kernel.name,
           .grid = request.grid,
           .block = request.block,
           .registers_per_thread = kernel.resources.registers,
           .static_shared_bytes = kernel.resources.shared_bytes,
           .dynamic_shared_bytes = request.dynamic_shared_bytes,
           .local_bytes = program_->local_bytes,
           .spill_bytes = kernel.resources.spill_store_bytes,
           .carveout_percent = request.carveout_percent,
           .persisting = request.persisting,
           .buffers = {memory.buffers().begin(), memory.buffers().end()},
           .shared_variables = program_->shared_variables,
           .code = program_->code,
           .cluster = cluster_of(kernel, request),
           .blocks_wait = program_->polls_global_memory};
  if (program_->estimated_registers != 0) estimate_resources(kernel, *program_, info_);
  if (!info_.shared_variables.empty() && info_.shared_variables.back().bytes == 0)
    info_.shared_variables.back().bytes = request.dynamic_shared_bytes;

  constants_ = module.constants();
  constants_.resize(kParameterOffset);
  constants_.insert(constants_.end(), parameters.begin(), parameters.end());
  executor_ = std::make_unique<ParallelExecutor>(*program_, info_, memory, constants_, options,
                                                 finds_hazards_ ? &findings_ : nullptr);
}

std::unique_ptr<BlockSource> KernelLaunch::trace_again() const {
  return std::make_unique<Executor>(*program_, info_, *memory_, constants_,
                                    ExecutionOptions{max_steps_, false}, nullptr);
}

BlockSource& KernelLaunch::trace_for_suspects() {
  tracer_ = std::make_unique<ParallelExecutor>(*program_, info_, *memory_, constants_,
                                               ExecutionOptions{max_steps_, false},
                                               finds_hazards_ ? &suspects_ : nullptr);
  return *tracer_;
}

std::vector<std::string> KernelLaunch::warnings() const {
  std::vector<std::string> all = program_->warnings;
  std::ranges::copy(executor_->warnings(), std::back_inserter(all));
  if (tracer_) std::ranges::copy(tracer_->warnings(), std::back_inserter(all));
  return all;
}

}  // namespace memwarp::ptx
