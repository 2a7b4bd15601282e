#include "validation/probes/rig.hpp"

#include <mutex>

#include "validation/probes/probe.hpp"
#include "validation/probes/probe_kernels.hpp"

namespace memwarp {
namespace {

GpuConfig with_l2_share(GpuConfig config, double share) {
  // Sets are whole, so a slice's size is rounded to the nearest count of them.
  const auto set_bytes = static_cast<double>(config.l2.slices) * config.l2.ways * config.line_bytes;
  if (share < 1)
    config.l2.size = static_cast<uint64_t>(
        std::max(std::round(static_cast<double>(config.l2.size) * share / set_bytes), 1.0) * set_bytes);
  return config;
}

const ptx::CompiledKernel& probe_kernel(const std::string& name, int architecture) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, int>, ptx::CompiledKernel> kernels;
  const std::scoped_lock lock(mutex);
  if (const auto found = kernels.find({name, architecture}); found != kernels.end()) return found->second;
  return kernels[{name, architecture}] = ptx::compile_kernel(probe_source(), name, architecture);
}

}  // namespace

Rig::Rig(const GpuConfig& config, double l2_share)
    : session_(with_l2_share(config, l2_share)), memory_(config.dram.size) {}

Rig::Outcome Rig::launch(const std::string& kernel, const ptx::LaunchRequest& request) {
  const ptx::CompiledKernel& compiled = probe_kernel(kernel, session_.config().architecture());
  ptx::LoadedModule module(compiled.module, memory_);
  ptx::KernelLaunch launch(compiled, module, memory_, request);
  Outcome outcome;
  const SamplingOptions options{.exact = true,
                                .on_dispatch = [&](Time time) { outcome.dispatch_times.push_back(time); }};
  outcome.result =
      analyse(session_.config(), launch.info(), session_.launch(launch.info(), launch.blocks(), options));
  return outcome;
}

}  // namespace memwarp
