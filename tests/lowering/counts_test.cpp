#include "tests/support/kernel_runner.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"
#include "traces/ptx/compile/toolkit.hpp"

namespace memwarp::test {
namespace {

using ptx::Argument;

constexpr const char* kInstructions = "smsp__inst_executed.sum";

LaunchResult run_one_warp(const std::string& source, std::vector<std::string> arguments) {
  return run_cuda(source, {.grid = "1", .block = "32", .arguments = std::move(arguments)}, "h100")
      .launches.front();
}

TEST(MachineCounts, AnEmptyKernelIsTwoInstructions) {
  EXPECT_EQ(run_one_warp("__global__ void k() {}", {}).metric(kInstructions), 2);
}

TEST(MachineCounts, SpillsAreThoseOfTheSass) {
  FileLaunch launch{.grid = "1", .block = "256", .arguments = {"data=f32[16384]", "rounds=i32:16"}};
  launch.defines = {"BLOCKS=4"};
  const LaunchResult result =
      run_cuda(read_text_file(source_path("examples/course/spill.cu"), 1 << 20), launch).launches.front();
  EXPECT_EQ(result.metric("l1tex__t_requests_pipe_lsu_mem_local_op_ld.sum"), 8 * 331);
  EXPECT_EQ(result.metric("l1tex__t_requests_pipe_lsu_mem_local_op_st.sum"), 8 * 267);
}

TEST(MachineCounts, AnEmulatedProductCostsItsSubroutine) {
  const auto instructions = [](const std::string& form) {
    return run_one_warp(R"(__global__ void k(int* p) {
        int d[4] = {p[0], p[1], p[2], p[3]};
        asm volatile("mma.sync.aligned.)" +
                            form + R"(.s32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};"
                     : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]) : "r"(p[4]));
        p[8 + threadIdx.x] = d[0] + d[1] + d[2] + d[3]; })",
                        {"p=i32[64]"})
        .metric(kInstructions);
  };
  // An H100 runs 60 instructions for each product of int4.
  EXPECT_GT(instructions("m16n8k64.row.col.s32.s4.s4"), instructions("m16n8k32.row.col.s32.s8.s8") + 40);
}

TEST(MachineCounts, ASharedFloatAtomicTakesARoundForEachLaneOnAnAddress) {
  const std::string source = R"(__global__ void k(float* out, int sharers) {
      __shared__ float sums[32];
      sums[threadIdx.x] = 0;
      __syncwarp();
      out[threadIdx.x] = atomicAdd(&sums[threadIdx.x / sharers], 1.f); })";
  const LaunchResult alone = run_one_warp(source, {"out=f32[32]", "sharers=i32:1"});
  const LaunchResult crowded = run_one_warp(source, {"out=f32[32]", "sharers=i32:4"});
  EXPECT_EQ(alone.metric("smsp__inst_executed_op_shared_ld.sum"), 1);
  EXPECT_EQ(crowded.metric("smsp__inst_executed_op_shared_ld.sum"), 4);
  EXPECT_EQ(crowded.metric(kInstructions) - alone.metric(kInstructions), 3 * 5);

  KernelRunner runner;
  const Buffer& out = runner.buffer("out", std::vector<float>(32));
  runner.run(source, {.block = {32}, .arguments = {Argument::pointer(out), Argument::value("sharers", 4)}});
  for (size_t lane = 0; lane < 32; ++lane) EXPECT_EQ(contents<float>(out)[lane], lane % 4);
}

TEST(MachineCounts, LoadsAreTracedInTheOrderOfTheSass) {
  KernelRunner runner;
  const Buffer& in = runner.buffer("in", std::vector<float>(1024));
  const Buffer& out = runner.buffer("out", std::vector<float>(1024));
  const LaunchInfo launch =
      runner.run(R"(__global__ void k(const float* __restrict__ in, float* __restrict__ out) {
      for (int i = 0; i < 4; ++i) out[threadIdx.x + 32 * i] = __ldg(in + threadIdx.x + 32 * i); })",
                 {.block = {32}, .arguments = {Argument::pointer(in), Argument::pointer(out)}});
  std::string order;
  for (const Instruction& instruction : launch.code.instructions) {
    if (has_addresses(instruction.op)) order += instruction.op == OpClass::kLoad ? 'L' : 'S';
  }
  EXPECT_EQ(order, "LLLLSSSS");
}

TEST(MachineCounts, WhereNvdisasmFailsThePtxIsTimedWithAWarning) {
  const Sandbox sandbox;
  sandbox.write("k.ptx", ".version 8.0\n.target sm_80\n.address_size 64\n.entry k() {\nret;\n}\n");
  const Outcome outcome = sandbox.shell(
      "mkdir -p cuda/bin && ln -s " + ptx::find_toolkit().ptxas.string() +
      " cuda/bin && ln -s /bin/false cuda/bin/nvdisasm && "
      "MEMWARP_CUDA_HOME=$PWD/cuda MEMWARP_CACHE_DIR=cache memwarp run k.ptx --grid 1 --block 32");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, testing::HasSubstr("instructions are estimated from the PTX"));
}

}  // namespace
}  // namespace memwarp::test
