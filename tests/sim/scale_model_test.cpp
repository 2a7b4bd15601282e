#include "sim/sampling/scale_model.hpp"

#include <fmt/core.h>

#include "hwmodels/config/loader.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace scale_model_cases {

constexpr uint64_t kBlocks = 4096;

/// A stream of 32 MiB. The blocks from `from` on do `extra` too.
LaunchResult run_stream(const std::string& extra, uint64_t from, const RunOptions& options) {
  const std::string source = fmt::format(R"(
      __global__ void k(const float4* in, float* out, unsigned from) {{
        const unsigned i = blockIdx.x * 512 + threadIdx.x;
        float x = in[i].x + in[i].y + in[i].z + in[i].w + in[i + 256].x + in[i + 256].y + in[i + 256].z + in[i + 256].w;
        if (blockIdx.x >= from) {{ {} }}
        if (x == 0.5f) *out = x;
      }})",
                                         extra);
  return run_cuda(source,
                  {.grid = std::to_string(kBlocks),
                   .block = "256",
                   .arguments = {"in=f32[8388608]", "out=f32[1]", fmt::format("from=u32:{}", from)}},
                  "rtx4090", "", options)
      .launches[0];
}

TEST(ScaleModel, HasAQuarterOfEachBuiltInGpu) {
  for (const std::string& name : builtin_gpu_names()) {
    const GpuConfig whole = load_gpu(name);
    const GpuConfig small = ScaleModel(whole).config();
    const double share = 1.0 * small.sm.count / whole.sm.count;
    EXPECT_NEAR(share, 0.25, 0.01) << name;
    EXPECT_NEAR(small.dram.peak_gb_per_s() / whole.dram.peak_gb_per_s(), share, 1e-9) << name;
    EXPECT_NEAR(1.0 * small.l2.size / whole.l2.size, share, 1e-6) << name;
    EXPECT_NEAR(
        small.l2.slices * small.l2.read_bytes_per_cycle / (whole.l2.slices * whole.l2.read_bytes_per_cycle),
        share, 1e-9)
        << name;
  }
}

TEST(ScaleModel, TimesAStreamThatKeepsDramBusyAndCountsAllOfIt) {
  const LaunchResult exact = run_stream("", 0, {.exact = true});
  const LaunchResult launch = run_stream("", 0, {});
  EXPECT_EQ(launch.skipped_blocks, kBlocks * 3 / 4);
  EXPECT_NEAR(launch.time_us, exact.time_us, launch.time_error_us);
  EXPECT_LE(launch.time_error_us, 0.03 * launch.time_us);
  for (const char* metric : {"smsp__inst_executed.sum", "dram__bytes_read.sum", "dram__bytes_write.sum"})
    EXPECT_EQ(launch.metric(metric), exact.metric(metric)) << metric;
  EXPECT_EQ(run_stream("", 0, {.threads = 2, .with_detail = true}).metrics, launch.metrics);
}

TEST(ScaleModel, IsNotTrustedWhereItLacksWhatHoldsTheLaunchUp) {
  const std::vector<std::pair<std::string, uint64_t>> cases{
      {"for (int step = 0; step < 9000; ++step) x = x * x + 1;", kBlocks - 1},
      {"x += in[(i * 2654435761u) % 2097152].x;", kBlocks / 2},
      {"if (threadIdx.x % 32 == 0) atomicAdd(out, x);", 0}};
  for (const auto& [extra, from] : cases) {
    const LaunchResult exact = run_stream(extra, from, {.exact = true});
    const LaunchResult launch = run_stream(extra, from, {});
    EXPECT_EQ(launch.skipped_blocks, 0) << extra;
    EXPECT_EQ(launch.metrics, exact.metrics) << extra;
  }
}

TEST(ScaleModel, PricesAdviceAsTheWholeGpuDoes) {
  const auto gain_us = [](bool exact) {
    return run_builtin("transpose", "rtx4090", "kernel=naive rows=1024 cols=1024",
                       {.exact = exact, .check = false, .advise = true})
        .advice.at(0)
        .gain_us;
  };
  EXPECT_NEAR(gain_us(false) / gain_us(true), 1, 0.1);
}

}  // namespace scale_model_cases
}  // namespace memwarp::test
