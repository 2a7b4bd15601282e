#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include "hwmodels/config/loader.hpp"
#include "kernels/builtin_workloads.hpp"
#include "sim/analysis/launch_result.hpp"
#include "sim/study/run.hpp"

// Each runs on one core, with no sampling. Filling the buffers and compiling are not timed; lowering is.
namespace memwarp {
namespace {

struct Prepared {
  Prepared(const std::string& name, const std::vector<Assignment>& settings) {
    const BuiltinWorkload& builtin = find_builtin_workload(name);
    Parameters parameters(name, builtin.parameters, settings);
    spec = builtin.build(parameters, {memory, properties_of(config), false}).launches.front();
    kernel = ptx::compile_kernel(spec.source, spec.kernel, config.architecture());
  }

  LaunchResult simulate() {
    ptx::LoadedModule module(kernel.module, memory);
    ptx::KernelLaunch launch(kernel, module, memory, spec.request);
    return analyse(config, launch.info(),
                   Session(config).launch(launch.info(), launch.blocks(), {.exact = true}));
  }

  GpuConfig config = load_gpu("rtx4090");
  DeviceMemory memory{config.dram.size};
  LaunchSpec spec;
  ptx::CompiledKernel kernel;
};

void report_rate(benchmark::State& state, const LaunchResult& result) {
  state.counters["warp_instructions"] = {result.metric("smsp__inst_executed.sum"),
                                         benchmark::Counter::kIsIterationInvariantRate};
}

void interpreter(benchmark::State& state, const std::string& workload) {
  Prepared prepared(workload, {});
  for ([[maybe_unused]] auto iteration : state) {
    ptx::LoadedModule module(prepared.kernel.module, prepared.memory);
    ptx::KernelLaunch launch(prepared.kernel, module, prepared.memory, prepared.spec.request);
    for (uint64_t block = 0; block < launch.info().grid.count(); ++block)
      benchmark::DoNotOptimize(launch.blocks().next());
  }
  report_rate(state, prepared.simulate());
}

void end_to_end(benchmark::State& state, const std::string& workload) {
  Prepared prepared(workload, {});
  LaunchResult result;
  for ([[maybe_unused]] auto iteration : state) result = prepared.simulate();
  report_rate(state, result);
}

double peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

/// A grid-stride loop is the worst case: every block is resident, and each has a long trace.
void memory_of_a_gigabyte(benchmark::State& state, bool grid_stride) {
  constexpr uint64_t kElements = uint64_t{1} << 27;
  const ptx::KernelSource source{"copy.cu", R"(
      __global__ void copy(const float* in, float* out, size_t n) {
        for (size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x; i < n; i += size_t{gridDim.x} * blockDim.x) out[i] = in[i];
      })"};
  const auto build = [&](const BuildContext& context) {
    DeviceMemory& memory = context.memory;
    const Buffer& in = memory.allocate("in", kElements * sizeof(float));
    const Buffer& out = memory.allocate("out", in.bytes);
    std::ranges::fill(in.as<float>(), 1.0F);
    const Dim3 grid = grid_stride ? Dim3{768} : grid_for(kElements, 256);
    return Workload{.launches = {{source,
                                  "copy",
                                  {grid,
                                   {256},
                                   {ptx::Argument::pointer(in), ptx::Argument::pointer(out),
                                    ptx::Argument::value("n", kElements)}}}}};
  };
  for ([[maybe_unused]] auto iteration : state)
    run_workload({"copy", {}, build}, load_gpu("rtx4090"), {.exact = true});
  // The peak is the process's, so it covers every benchmark before this one too.
  state.counters["MB_beyond_buffers"] = (peak_resident_bytes() - 2.0 * kElements * sizeof(float)) / 1e6;
}

BENCHMARK_CAPTURE(interpreter, int4_gemv, "gemv")->Unit(benchmark::kMillisecond)->MinTime(2);
BENCHMARK_CAPTURE(interpreter, transpose, "transpose")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(end_to_end, int4_gemv, "gemv")->Unit(benchmark::kMillisecond)->MinTime(2);
BENCHMARK_CAPTURE(end_to_end, transpose, "transpose")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(end_to_end, saxpy, "saxpy")->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(memory_of_a_gigabyte, one_element_a_thread, false)->Unit(benchmark::kSecond)->Iterations(1);
BENCHMARK_CAPTURE(memory_of_a_gigabyte, grid_stride, true)->Unit(benchmark::kSecond)->Iterations(1);

}  // namespace
}  // namespace memwarp
