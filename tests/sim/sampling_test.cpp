#include <fmt/core.h>

#include "hwmodels/config/loader.hpp"
#include "sim/study/replay.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace sampling_cases {

constexpr const char* kSmallGpu = "gpu.sm.count=4 gpu.l2.size=1MiB gpu.l2.slices=4 gpu.dram.bus_bits=32";

/// A stream, in which some blocks spin for `steps`.
constexpr const char* kSpinners = R"(
    __global__ void k(const float* in, float* out, unsigned from, unsigned to, unsigned steps) {
      const unsigned i = blockIdx.x * 256 + threadIdx.x;
      float x = in[i];
      if (blockIdx.x >= from && blockIdx.x < to) for (unsigned step = 0; step < steps; ++step) x = x * x + 1;
      if (x == 0.5f) *out = x;
    })";

RunResult run_spinners(uint32_t from, uint32_t to, uint32_t steps, const RunOptions& options) {
  return run_cuda(kSpinners,
                  {.grid = "4096",
                   .block = "256",
                   .arguments = {"in=f32[1048576]", "out=f32[1]", fmt::format("from=u32:{}", from),
                                 fmt::format("to=u32:{}", to), fmt::format("steps=u32:{}", steps)}},
                  "rtx4090", kSmallGpu, options);
}

TEST(Sampling, ALaunchThatEndsInLongBlocksIsTimedAgainFromTheSameL2) {
  for (const bool warm : {false, true}) {
    const LaunchResult exact =
        run_spinners(3900, 3903, 20000, {.warm = warm, .exact = true, .check = false}).launches[0];
    const LaunchResult launch = run_spinners(3900, 3903, 20000, {.warm = warm, .check = false}).launches[0];
    EXPECT_EQ(launch.metrics, exact.metrics);
    EXPECT_EQ(launch.skipped_blocks, 0);
    EXPECT_EQ(launch.time_error_us, 0);
  }
}

TEST(Sampling, ALongBlockThatOthersHideDoesNotOutlastWhatIsPassedOver) {
  const LaunchResult exact = run_spinners(100, 101, 4000, {.exact = true}).launches[0];
  const LaunchResult launch = run_spinners(100, 101, 4000, {}).launches[0];
  EXPECT_GT(launch.skipped_blocks, 0);
  EXPECT_NEAR(launch.time_us, exact.time_us, launch.time_error_us);
}

TEST(Sampling, AReplayIsSampledAsTheRunWas) {
  const Sandbox sandbox;
  const RunOptions options{.trace_path = sandbox.path("trace")};
  const LaunchResult live = run_spinners(0, 0, 0, options).launches[0];
  std::vector<Assignment> settings;
  for (const std::string& setting : split(kSmallGpu, ' '))
    settings.push_back(parse_assignment(setting.substr(4), ""));
  const LaunchResult replayed =
      replay_trace(options.trace_path, load_gpu("rtx4090", settings), {.threads = 2}).launches[0];
  EXPECT_GT(replayed.skipped_blocks, 2048);
  EXPECT_EQ(replayed.metrics, live.metrics);
}

TEST(SamplingSlow, PartlyWrittenSectorsCostTheSameInTrafficAndInAdvice) {
  const std::string source =
      "__global__ void k(float* out) { out[(blockIdx.x * 256 + threadIdx.x) * 2] = 1; }";
  const auto run = [&](bool exact) {
    return run_cuda(source, {.grid = "8192", .block = "256", .arguments = {"out=f32[8388608]"}}, "l40",
                    kSmallGpu, {.exact = exact, .advise = true});
  };
  const RunResult exact = run(true);
  const RunResult sampled = run(false);
  EXPECT_GT(sampled.launches[0].skipped_blocks, 0);
  EXPECT_NEAR(sampled.launches[0].traffic.l2_dram.read / exact.launches[0].traffic.l2_dram.read, 1, 0.01);
  EXPECT_NEAR(sampled.launches[0].traffic.l2_dram.write / exact.launches[0].traffic.l2_dram.write, 1, 0.01);
  ASSERT_FALSE(exact.advice.empty());
  ASSERT_EQ(sampled.advice.size(), exact.advice.size());
  for (size_t index = 0; index < exact.advice.size(); ++index)
    EXPECT_NEAR(sampled.advice[index].gain_us, exact.advice[index].gain_us, 0.03 * exact.time_us);
}

TEST(SamplingSlow, WithoutEccPartlyWrittenSectorsArePassedOverAndNotRead) {
  const LaunchResult launch =
      run_cuda("__global__ void k(float* out) { out[(blockIdx.x * 256 + threadIdx.x) * 2] = 1; }",
               {.grid = "8192", .block = "256", .arguments = {"out=f32[8388608]"}}, "rtx4090", kSmallGpu)
          .launches[0];
  EXPECT_GT(launch.skipped_blocks, 0);
  EXPECT_EQ(launch.traffic.l2_dram.read, 0);
}

TEST(SamplingSlow, ANaiveTransposeWritesAsMuchAsWhenItIsTimedWhole) {
  const std::string settings = std::string(kSmallGpu) + " kernel=naive rows=512 cols=1024";
  const LaunchResult exact = run_builtin("transpose", "rtx4090", settings, {.exact = true}).launches[0];
  const LaunchResult launch = run_builtin("transpose", "rtx4090", settings).launches[0];
  EXPECT_NEAR(launch.traffic.l2_dram.write / exact.traffic.l2_dram.write, 1, 0.03);
  EXPECT_NEAR(launch.time_us, exact.time_us, launch.time_error_us);
  EXPECT_LE(launch.metric("sm__warps_active.avg.pct_of_peak_sustained_active"), 100);
}

}  // namespace sampling_cases
}  // namespace memwarp::test
