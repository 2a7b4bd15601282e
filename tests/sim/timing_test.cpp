#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

TEST(Timing, AWarmRunHitsInL2) {
  const LaunchResult cold = run_builtin("copy", "l40", "elements=1000000").launches.front();
  const LaunchResult warm = run_builtin("copy", "l40", "elements=1000000", {.warm = true}).launches.front();
  EXPECT_EQ(cold.metric("lts__t_sector_hit_rate.pct"), 50);
  EXPECT_EQ(warm.metric("lts__t_sector_hit_rate.pct"), 100);
  EXPECT_EQ(warm.metric("dram__bytes_read.sum"), 0);
  EXPECT_LT(warm.time_us, cold.time_us);
}

TEST(Timing, FetchGranularityDecidesWhatAStrideCosts) {
  EXPECT_EQ(
      run_builtin("copy", "rtx3090", "elements=4096 stride=32").launches[0].metric("dram__bytes_read.sum"),
      4096 * 32);
  EXPECT_EQ(run_builtin("copy", "h100", "elements=4096 stride=32").launches[0].metric("dram__bytes_read.sum"),
            4096 * 64);
}

TEST(Timing, BankConflictsCostTimeAndShowAsTheBound) {
  const LaunchResult padded = run_builtin("transpose", "a100", "rows=2048 cols=1024 pad=1").launches.front();
  const LaunchResult conflicting =
      run_builtin("transpose", "a100", "rows=2048 cols=1024 pad=0").launches.front();
  EXPECT_GT(conflicting.time_us, 1.5 * padded.time_us);
  EXPECT_EQ(conflicting.bound.kind, "l1");
}

TEST(Timing, ArithmeticRunsAtItsPipesRate) {
  const auto cycles = [](const std::string& type, const std::string& gpu) {
    const std::string source =
        "__global__ void k(" + type +
        "* out) { auto x = out[0]; for (int i = 0; i < 512; ++i) x = x * x + 1; out[threadIdx.x] = x; }";
    return run_cuda(source, {.grid = "32", .block = "512", .arguments = {"out=f64[512]"}}, gpu,
                    "gpu.sm.count=1")
        .launches[0]
        .metric("sm__cycles_elapsed.max");
  };
  constexpr double kResults = 32.0 * 512 * 512;
  EXPECT_NEAR(kResults / cycles("double", "rtx4090"), 2, 0.1);
  EXPECT_NEAR(kResults / cycles("double", "a100"), 32, 2);
  EXPECT_NEAR(kResults / cycles("float", "a100"), 64, 6);
}

TEST(Timing, SpillsBecomeLocalTraffic) {
  const std::string source = R"(__global__ void k(float* data, int rounds) {
      float x[64];
      for (int i = 0; i < 64; ++i) x[i] = data[threadIdx.x + 32 * i];
      for (int round = 0; round < rounds; ++round) for (int i = 0; i < 64; ++i) x[i] = x[i] * x[(i + 7) % 64] + 1;
      for (int i = 0; i < 64; ++i) data[threadIdx.x + 32 * i] = x[i]; })";
  FileLaunch launch{.grid = "1", .block = "32", .arguments = {"data=f32[2048]", "rounds=i32:8"}};
  const RunResult roomy = run_cuda(source, launch);
  launch.max_registers = "32";
  const RunResult tight = run_cuda(source, launch);
  EXPECT_EQ(roomy.launches[0].metric("l1tex__t_requests_pipe_lsu_mem_local_op_ld.sum"), 0);
  EXPECT_EQ(tight.launches[0].metric("launch__registers_per_thread"), 32);
  EXPECT_GT(tight.launches[0].metric("l1tex__t_requests_pipe_lsu_mem_local_op_ld.sum"), 0);
  EXPECT_GT(tight.time_us, roomy.time_us);
}

TEST(Sampling, ASteadyLaunchIsExtrapolatedClosely) {
  const std::string settings = "elements=16000000 gpu.l2.size=2MiB gpu.sm.count=28 gpu.dram.bus_bits=128";
  const LaunchResult exact = run_builtin("saxpy", "a40", settings, {.exact = true}).launches.front();
  EXPECT_EQ(exact.skipped_blocks, 0);
  for (const bool check : {true, false}) {
    const RunResult run = run_builtin("saxpy", "a40", settings, {.check = check});
    const LaunchResult& sampled = run.launches.front();
    EXPECT_EQ(run.check, check ? "passed" : "none");
    EXPECT_GT(sampled.skipped_blocks, sampled.grid.count() / 3);
    EXPECT_NEAR(sampled.time_us / exact.time_us, 1, 0.02);
    EXPECT_NEAR(sampled.traffic.l2_dram.write / exact.traffic.l2_dram.write, 1, 0.02);
    EXPECT_EQ(sampled.traffic.l2_dram.read, exact.traffic.l2_dram.read);
    EXPECT_EQ(sampled.metric("smsp__inst_executed.sum"), exact.metric("smsp__inst_executed.sum"));
  }
}

TEST(SamplingSlow, LongWavesAndBlocksThatDriftOutOfStepStayWithinTwoPercent) {
  for (const auto& [workload, settings] :
       {std::pair{"gemm", "batch=1024 cols=2048 rows=6144 split=1 gpu.sm.count=32 gpu.l2.size=18MiB"},
        {"gemm", "batch=1024 cols=2048 rows=6272 split=1 gpu.sm.count=32 gpu.l2.size=18MiB"},
        {"attention", "context=32768 gpu.sm.count=32 gpu.l2.size=18MiB gpu.dram.bus_bits=96"}}) {
    const RunResult sampled = run_builtin(workload, "rtx4090", settings, {.check = false});
    const RunResult exact = run_builtin(workload, "rtx4090", settings, {.exact = true, .check = false});
    EXPECT_TRUE(std::ranges::any_of(sampled.launches, &LaunchResult::skipped_blocks)) << workload;
    EXPECT_NEAR(sampled.time_us / exact.time_us, 1, 0.02) << workload;
    EXPECT_NEAR(sampled.dram_bytes() / exact.dram_bytes(), 1, 0.02) << workload;
    for (const auto& [name, value] : exact.launches.front().metrics) {
      if (name.find("pct") != std::string::npos) {
        EXPECT_NEAR(sampled.launches.front().metric(name), value, 3) << workload << " " << name;
      }
    }
  }
}

TEST(Sampling, ALaunchThatChangesHalfwayIsNotExtrapolatedBlindly) {
  // The second halves make as many requests as the first: one is strided, and the other stays within one line
  // a warp.
  for (const std::string late_index : {"i * 2 % (1 << 23)", "threadIdx.x"}) {
    const std::string source =
        "__global__ void k(const float* in, float* out) { const unsigned i = blockIdx.x * 256 + threadIdx.x;"
        "const float x = __ldcg(in + (i < 1 << 22 ? i : " +
        late_index + ")); if (x > 5) *out = x; }";
    const FileLaunch launch{.grid = "32768", .block = "256", .arguments = {"in=f32[8388608]", "out=f32[1]"}};
    const LaunchResult exact =
        run_cuda(source, launch, "a40", "gpu.l2.size=1MiB gpu.sm.count=20", {.exact = true}).launches.front();
    const LaunchResult sampled =
        run_cuda(source, launch, "a40", "gpu.l2.size=1MiB gpu.sm.count=20").launches.front();
    EXPECT_GT(sampled.skipped_blocks, 0);
    EXPECT_NEAR(sampled.time_us / exact.time_us, 1, 0.02) << late_index;
    EXPECT_NEAR(sampled.traffic.l2_dram.read / exact.traffic.l2_dram.read, 1, 0.02) << late_index;
  }
}

}  // namespace
}  // namespace memwarp::test
