#include <string>
#include "common/error.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

using testing::HasSubstr;

/// Each block waits for the next one, works, and then lets the one before it go.
constexpr const char* kChain = R"(__global__ void k(volatile int* flags, float* out) {
  if (threadIdx.x == 0 && blockIdx.x + 1 < gridDim.x) while (flags[blockIdx.x + 1] == 0) {}
  __syncthreads();
  float x = out[threadIdx.x];
  for (int i = 0; i < 2000; ++i) x = x * x + 1;
  out[threadIdx.x] = x;
  __syncthreads();
  if (threadIdx.x == 0) flags[blockIdx.x] = 1;
})";

LaunchResult chain(int blocks, const std::string& settings = "") {
  return run_cuda(
             kChain,
             {.grid = std::to_string(blocks), .block = "64", .arguments = {"flags=i32[100]", "out=f32[64]"}},
             "rtx4090", "gpu.launch.overhead_ns=0 " + settings)
      .launches[0];
}

TEST(Waiting, AWaitForALaterBlockTakesThatBlocksTimeAndNotTheHostsPolls) {
  const LaunchResult one = chain(1);
  const LaunchResult many = chain(20);
  EXPECT_NEAR((many.time_us - one.time_us) / (chain(2).time_us - one.time_us), 19, 1.9);
  EXPECT_NEAR(many.metric("smsp__inst_executed.sum") / one.metric("smsp__inst_executed.sum"), 20, 0.2);
}

TEST(Waiting, BlocksThatDoNotFitTheGpuTogetherDeadlock) {
  EXPECT_THAT(error_of<KernelFault>([] { chain(20, "gpu.sm.count=2 gpu.sm.max_blocks=4"); }),
              HasSubstr("holds only 8 of them"));
}

TEST(Waiting, AWaitThatNobodyEndsIsADeadlockAtItsLine) {
  const auto fault = [](const std::string& body) {
    return error_of<KernelFault>([&] {
      run_cuda("__global__ void k(volatile int* flag) {\n" + body + "}",
               {.grid = "3", .block = "64", .arguments = {"flag=i32[1]"}}, "h100");
    });
  };
  EXPECT_THAT(fault("while (*flag == 0) {}"), testing::ContainsRegex(":2: .*deadlock"));
  EXPECT_THAT(
      fault(
          R"(asm volatile("{.shared .b64 b; .reg .pred p; mbarrier.init.shared.b64 [b], 1; L: mbarrier.try_wait.parity.shared.b64 p, [b], 0; @!p bra L;}");)"),
      HasSubstr("deadlock"));
}

TEST(Waiting, ALoopThatAnAtomicBoundsIsWorkAndKeepsItsInstructions) {
  const RunResult run = run_cuda(
      "__global__ void k(int* n, float* out) { float x = *out; const int end = atomicAdd(n, 0);\n#pragma "
      "unroll 1\nfor (int i = 0; i < end; ++i) x = x * x + 1; *out = x; }",
      {.grid = "1", .block = "1", .arguments = {"n=i32[1]:1000", "out=f32[1]"}});
  EXPECT_GT(run.launches[0].metric("smsp__inst_executed.sum"), 3000);
}

TEST(Hopper, AnotherBlocksSharedMemoryHasTheClustersLatency) {
  const std::string source = R"(__global__ void k(int* out, unsigned mask) {
    __shared__ int zero;
    unsigned at = __cvta_generic_to_shared(&zero), value = 0;
    zero = 0;
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait; mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(at) : "r"(blockIdx.x ^ mask) : "memory");
    for (int i = 0; i < 100; ++i) asm volatile("ld.shared::cluster.u32 %0, [%1];" : "=r"(value) : "r"(at + value));
    *out = value;
  })";
  const auto cycles = [&](const char* mask) {
    return run_cuda(source, {.grid = "2", .block = "1", .cluster = "2", .arguments = {"out=i32[1]", mask}},
                    "h100", "gpu.sm.cluster.latency_cycles=324 gpu.sm.shared_latency_cycles=24")
        .launches[0]
        .metric("sm__cycles_elapsed.max");
  };
  EXPECT_NEAR((cycles("m=u32:1") - cycles("m=u32:0")) / 100, 300, 5);
}

TEST(Hopper, TheGemmIsRightOnOddShapesAndReadsItsWeightsOnce) {
  for (const char* settings : {"format=mxfp8 batch=3", "format=fp8_e4m3 batch=130 stages=1",
                               "format=fp8_e4m3 group=64 batch=40 stages=4"}) {
    const RunResult run =
        run_builtin("gemm", "h100", std::string("kernel=hopper rows=131 cols=600 ") + settings);
    EXPECT_EQ(run.check, "passed") << settings << run.check_message;
    for (const LineResult& line : run.launches[0].lines)
      EXPECT_THAT(line.path, testing::StartsWith("kernels/gemm/hopper"));
    EXPECT_EQ(run.launches[0].buffers[0].traffic.l2_dram.read, 131 * 640);
    EXPECT_EQ(run.launches[0].metric("l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"), 0);
  }
  EXPECT_THAT(error_of<InputError>([] { run_builtin("gemm", "a100", "format=mxfp8"); }),
              HasSubstr("--gpu h100"));
}

TEST(Hopper, StagesHideTheCopiesAndTheTensorCoresSetTheLimit) {
  const auto time = [](const std::string& settings) {
    return run_builtin(
               "gemm", "h100",
               "kernel=hopper format=fp8_e4m3 rows=128 cols=8192 batch=128 gpu.launch.overhead_ns=0 " +
                   settings)
        .time_us;
  };
  EXPECT_GT(time("stages=1") / time("stages=4"), 1.5);
  // At a sixteenth of the rate, 128 x 128 x 8192 products in fp8 take 2^19 cycles.
  EXPECT_NEAR(time("stages=4 gpu.sm.clock_mhz=1000 gpu.sm.tensor.group_macs_per_cycle=128") / 524.288, 1.03,
              0.03);
}

TEST(Hopper, ASavedTraceReplaysWithItsWaits) {
  const Sandbox sandbox;
  const auto run = sandbox.json(
      "run gemm --gpu h100 --set format=mxfp8 --set rows=256 --set cols=1024 --set batch=1 --save-trace t");
  EXPECT_EQ(sandbox.json("replay t --gpu h100")["runs"][0]["launches"], run["runs"][0]["launches"]);
}

}  // namespace

}  // namespace memwarp::test
