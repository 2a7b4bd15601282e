#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

/// The share of its roof that the launch reaches at a level.
double share_of_roof(const LaunchResult& launch, size_t level) {
  const Roofline::Level& roof = launch.roofline.levels[level];
  return roof.bytes / launch.time_us / 1000 / roof.peak_gb_per_s;
}

TEST(Roofs, ReadsAndWritesTogetherStayUnderTheRoofOfL2) {
  // Only the GPCs' links are narrow, and each carries 64 bytes a cycle each way.
  const std::string settings =
      "elements=1048576 gpu.dram.data_rate_gbps=50 gpu.crossbar.gpc_bytes_per_cycle=64 gpu.l2.clock_mhz=500";
  for (const auto& [workload, both_ways] : {std::pair{"saxpy", 1.5}, {"copy", 2.0}}) {
    const LaunchResult launch = run_builtin(workload, "h100", settings).launches.front();
    EXPECT_NEAR(launch.roofline.levels[1].peak_gb_per_s, both_ways * 8 * 64 * 0.5, 0.01) << workload;
    EXPECT_LE(share_of_roof(launch, 1), 1) << workload;
    EXPECT_GT(share_of_roof(launch, 1), 0.7) << workload;
  }
}

TEST(Roofs, ReadsThatCompletePartlyWrittenSectorsTakeTheirTime) {
  const std::string source =
      "__global__ void k(float* out) { out[(blockIdx.x * 256 + threadIdx.x) * 2] = 1; }";
  for (const std::string gpu : {"l40", "h100"}) {
    const LaunchResult launch =
        run_cuda(source, {.grid = "8192", .block = "256", .arguments = {"out=f32[4194304]"}}, gpu,
                 "gpu.l2.size=2MiB", {.exact = true})
            .launches.front();
    EXPECT_EQ(launch.traffic.l2_dram.read, launch.traffic.l2_dram.write) << gpu;
    EXPECT_LE(share_of_roof(launch, 2), 1) << gpu;
    EXPECT_LE(launch.metric("dram__throughput.avg.pct_of_peak_sustained_elapsed"), 100) << gpu;
  }
}

TEST(Roofs, BroadcastsStayUnderTheRoofOfL1) {
  const std::string source = R"(__global__ void k(const int4* in, int* out) {
      __shared__ int4 table[256];
      table[threadIdx.x] = in[threadIdx.x];
      __syncthreads();
      int sum = 0;
      #pragma unroll 16
      for (int i = 0; i < 1024; ++i) { const int4 v = table[i * 7 % 256]; sum += v.x + v.y + v.z + v.w; }
      out[threadIdx.x] = sum; })";
  const LaunchResult launch =
      run_cuda(source, {.grid = "12", .block = "256", .arguments = {"in=i32[1024]", "out=i32[256]"}}, "h100",
               "gpu.sm.count=1 gpu.sm.results_per_cycle.integer=512")
          .launches.front();
  const double word_per_bank = 128 * launch.metric("sm__cycles_elapsed.max");
  EXPECT_GT(launch.roofline.levels[0].bytes, word_per_bank);
  EXPECT_LE(share_of_roof(launch, 0), 1);
}

}  // namespace
}  // namespace memwarp::test
