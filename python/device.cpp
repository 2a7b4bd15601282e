#include "python/device.hpp"

#include "common/error.hpp"
#include "traces/ptx/parse/module.hpp"

namespace memwarp {

Device::Device(ProgramRequest request) : run_(with_results_folder(std::move(request))) {}

ProgramRequest Device::with_results_folder(ProgramRequest request) {
  if (!request.results.empty()) return request;
  request.results = own_results_.emplace().path() / "results";
  create_journals(request.results);
  return request;
}

std::map<std::string, int64_t> Device::properties() const {
  const GpuConfig& config = run_.config();
  const SmConfig& sm = config.sm;
  return {{"architecture", config.architecture()},
          {"multiprocessor_count", sm.count},
          {"max_shared_mem", sm.shared_size - sm.shared_reserved},
          {"max_num_regs", sm.registers},
          {"max_threads_per_sm", sm.max_warps * kWarpSize},
          {"warpSize", kWarpSize},
          {"sm_clock_rate", std::llround(sm.clock_mhz * 1000)},
          {"mem_clock_rate", std::llround(config.dram.data_rate_gbps * 1e6 / 2)},
          {"mem_bus_width", config.dram.bus_bits},
          {"total_memory", config.dram.size},
          {"l2_bytes", config.l2.size}};
}

uint64_t Device::map(const std::string& name, uintptr_t host_address, uint64_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a tensor gives its address as a number
  auto* data = reinterpret_cast<std::byte*>(host_address);
  return run_.memory().borrow(name, {data, bytes}, MemoryKind::kDevice).address;
}

DeviceKernel Device::load(const std::string& ptx, const std::string& name) {
  const ptx::KernelSource source{name + ".ptx", ptx};
  const auto module = std::make_shared<const ptx::Module>(ptx::parse_module(ptx, source.name));
  return {ptx::assemble_kernel(module, source, ptx, name, run_.config().architecture()),
          {module, run_.memory()}};
}

void Device::launch(DeviceKernel& kernel, const ptx::LaunchRequest& request) {
  try {
    run_.launch(kernel.compiled, kernel.module, request);
  } catch (const ImpossibleLaunch& error) {
    run_.note_refused_launch(kernel.compiled, error.what());
    throw;
  } catch (const KernelFault& fault) {
    run_.note_fault(fault.what());
    throw;
  }
}

RunResult Device::result() const { return read_journals(run_.request(), run_.config()).at(0).run; }

}  // namespace memwarp
