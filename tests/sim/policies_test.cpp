#include "hwmodels/cache/tag_array.hpp"
#include "hwmodels/config/loader.hpp"
#include "hwmodels/dram/channel.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

/// How many of the lines hit in one set of 16 ways.
int hits_in_one_set(PolicyName policy, const std::vector<uint64_t>& lines) {
  TagArray tags(16, 16, policy);
  CacheLine evicted{};
  for (const uint64_t line : lines) tags.use(0, line, Retention::kNormal, evicted);
  return static_cast<int>(lines.size() - tags.allocations());
}

TEST(Replacement, FifoLosesAHotLineThatLruKeeps) {
  std::vector<uint64_t> lines;
  for (uint64_t line = 1; line <= 160; ++line) lines.insert(lines.end(), {0, line});
  EXPECT_EQ(hits_in_one_set("lru", lines), 159);
  EXPECT_EQ(hits_in_one_set("fifo", lines), 150);
}

TEST(Replacement, SrripKeepsWhatIsReusedThroughAScan) {
  std::vector<uint64_t> lines;
  for (uint64_t round = 1; round <= 10; ++round) {
    for (uint64_t hot = 0; hot < 16; ++hot) lines.push_back(hot % 8);
    for (uint64_t cold = 0; cold < 16; ++cold) lines.push_back(100 * round + cold);
  }
  EXPECT_EQ(hits_in_one_set("lru", lines), 10 * 8);
  EXPECT_EQ(hits_in_one_set("srrip", lines), 10 * 16 - 8);
}

/// Warps go through `in` together, `rounds` times. `index` is an expression in i, which counts its elements.
LaunchResult sweep_array(const std::string& settings, int elements, int rounds,
                         const std::string& index = "i", const std::string& grid = "64") {
  const std::string source = fmt::format(
      "__global__ void k(const volatile float* in, float* out, unsigned n, int rounds) {{ float sum = 0;"
      "for (int r = 0; r < rounds; ++r) {{\n#pragma unroll 1\n"
      "for (unsigned i = blockIdx.x * 32 + threadIdx.x; i < n; i += gridDim.x * 32)"
      "sum += __ldca((const float*)in + ({})); }} if (sum != 0) *out = sum; }}",
      index);
  const FileLaunch launch{.grid = grid,
                          .block = "32",
                          .arguments = {"in=f32[16777216]", "out=f32[32]", fmt::format("n=u32:{}", elements),
                                        fmt::format("rounds=i32:{}", rounds)}};
  return run_cuda(source, launch, "rtx4090", settings, {.exact = true, .check = false, .find_hazards = false})
      .launches.front();
}

constexpr const char* kSmallL2 =
    "gpu.l2.size=1152KiB gpu.l1.size=16KiB gpu.sm.shared_size=8KiB gpu.sm.count=8 ";
constexpr int kJustOverL2 = 1440 * 256;

TEST(Replacement, RandomKeepsPartOfACycleThatLruLoses) {
  const auto share_read = [](const std::string& policy) {
    return sweep_array(kSmallL2 + policy, kJustOverL2, 8).traffic.l2_dram.read / (8.0 * 4 * kJustOverL2);
  };
  EXPECT_GT(share_read("gpu.l2.replacement=lru"), 0.99);
  EXPECT_LT(share_read("gpu.l2.replacement=random"), 0.6);

  const auto l1_hit_rate = [](const std::string& policy) {
    return sweep_array("gpu.l1.replacement=" + policy, 160 * 256, 8, "i", "1")
        .metric("l1tex__t_sector_hit_rate.pct");
  };
  EXPECT_LT(l1_hit_rate("lru"), 1);
  EXPECT_GT(l1_hit_rate("random"), 20);
}

TEST(Mapping, ALinearOneCampsOnAPitchThatIsAPowerOfTwo) {
  for (const std::string level : {"l2", "dram"}) {
    const auto time_us = [&](const std::string& mapping, int pitch) {
      const std::string gpu = fmt::format(
          "gpu.dram.bus_bits=256 gpu.l2.slices=32 gpu.l2.size=64MiB gpu.l2.read_bytes_per_cycle=16 "
          "gpu.{}.mapping={}",
          level, mapping);
      return sweep_array(gpu, 1 << 16, 1, fmt::format("i / 32 * {} + i % 32", pitch), "2048").time_us;
    };
    EXPECT_GT(time_us("linear", 4096), 1.5 * time_us("hashed", 4096)) << level;
    EXPECT_LT(time_us("linear", 4096 + 64), 1.1 * time_us("hashed", 4096 + 64)) << level;
  }
}

TEST(DramScheduler, FirstComeFirstServedLosesRowHits) {
  const auto count = [](const std::string& scheduler) {
    const GpuConfig config = load_gpu("rtx4090", {{"dram.scheduler", scheduler}});
    DramChannel channel(config.dram, config.sector_bytes, 0);
    for (uint32_t request = 0; request < 16; ++request) channel.enqueue({.row = request % 2, .sectors = 4});
    int openings = 0;
    while (channel.next_decision() != kNever) {
      if (const auto transfer = channel.serve(channel.next_decision()))
        openings += transfer->opened_row ? 1 : 0;
    }
    return openings;
  };
  EXPECT_EQ(count("row_hits_first"), 2);
  EXPECT_EQ(count("fcfs"), 16);
  const auto time_us = [](const std::string& scheduler) {
    return run_builtin("saxpy", "rtx4090", "elements=1000000 gpu.dram.scheduler=" + scheduler).time_us;
  };
  EXPECT_GT(time_us("fcfs"), 1.1 * time_us("row_hits_first"));
}

TEST(WriteHandling, DecidesWhenWritesReachDramAndWhetherTheyAreKept) {
  const auto copy = [](const std::string& policy) {
    return run_builtin("copy", "rtx4090", "elements=262144 gpu.l2.write_handling=" + policy).launches.front();
  };
  EXPECT_EQ(copy("write_back").traffic.l2_dram.write, 0);
  EXPECT_EQ(copy("write_through").traffic.l2_dram.write, 1 << 20);
  EXPECT_EQ(copy("write_through").dirty_bytes_left, 0);
  EXPECT_EQ(copy("write_through").metric("lts__t_sector_hit_rate.pct"), 50);
  EXPECT_EQ(copy("write_around").metric("lts__t_sector_hit_rate.pct"), 0);

  const auto read_back = [](const std::string& policy) {
    return run_cuda(
               "__global__ void k(float* a) { a[threadIdx.x] = 1; __syncthreads(); a[threadIdx.x] += "
               "__ldcg(a + (threadIdx.x ^ 1)); }",
               {.grid = "1", .block = "256", .arguments = {"a=f32[256]"}}, "rtx4090",
               "gpu.l2.write_handling=" + policy, {.find_hazards = false})
        .launches.front()
        .traffic.l2_dram.read;
  };
  EXPECT_EQ(read_back("write_through"), 0);
  EXPECT_EQ(read_back("write_around"), 1024);
}

TEST(L3, CatchesWhatL2Drops) {
  const LaunchResult without = sweep_array(kSmallL2, kJustOverL2, 8);
  const LaunchResult with = sweep_array(std::string(kSmallL2) + "gpu.l3.size=12MiB", kJustOverL2, 8);
  EXPECT_EQ(with.traffic.l2_dram.read, 4 * kJustOverL2);
  EXPECT_NEAR(with.metric("l3__t_sector_op_read_hit_rate.pct"), 87.5, 0.5);
  EXPECT_LT(with.time_us, 0.8 * without.time_us);
}

TEST(Prefetcher, HelpsAStreamAtLowOccupancyAndWastesTrafficOnAGather) {
  const auto run = [](const std::string& prefetcher, const std::string& index) {
    return sweep_array("gpu.l2.prefetch_degree=4 gpu.l2.prefetcher=" + prefetcher, 1 << 14, 1, index, "1");
  };
  const auto useful_share = [](const LaunchResult& launch) {
    return launch.metric("lts__t_sectors_prefetched_useful.sum") /
           launch.metric("lts__t_sectors_prefetched.sum");
  };
  for (const std::string prefetcher : {"next_line", "stride"}) {
    EXPECT_LT(run(prefetcher, "i").time_us, 0.7 * run("none", "i").time_us) << prefetcher;
    EXPECT_GT(useful_share(run(prefetcher, "i")), 0.98) << prefetcher;
  }
  const std::string far_steps = "i / 32 * 4096 + i % 32";
  EXPECT_LT(run("stride", far_steps).time_us, 0.7 * run("next_line", far_steps).time_us);

  const std::string gather = "i * i * 2654435761u >> 8";
  const LaunchResult wasteful = run("next_line", gather);
  EXPECT_LT(useful_share(wasteful), 0.1);
  EXPECT_GT(32 * wasteful.metric("lts__t_sectors_prefetched_wasted.sum"),
            5 * run("none", gather).traffic.l2_dram.read);
  EXPECT_EQ(run("stride", gather).metric("lts__t_sectors_prefetched.sum"), 0);
}

TEST(Partitions, CopiesFromManyHomesDoNotMeetInOneSet) {
  const LaunchResult launch =
      run_cuda(
          "__global__ void k(const float* in, float* out) { float sum = 0;"
          "for (int i = threadIdx.x; i < 65536; i += 256) sum += __ldcg(in + i); if (sum != 0) *out = sum; }",
          {.grid = "8", .block = "256", .arguments = {"in=f32[65536]", "out=f32[1]"}}, "h100",
          "gpu.l2.partitions=40", {.warm = true})
          .launches.front();
  EXPECT_EQ(launch.metric("lts__t_sector_hit_rate.pct"), 100);
}

TEST(Policies, OnlyTheDefaultOnesAreSampled) {
  const auto skipped = [](const std::string& scheduler) {
    return run_builtin("reduce", "rtx4090", "elements=8388608 gpu.sm.count=4 gpu.dram.scheduler=" + scheduler,
                       {.check = false})
        .launches.front()
        .skipped_blocks;
  };
  EXPECT_GT(skipped("row_hits_first"), 0);
  EXPECT_EQ(skipped("fcfs"), 0);
}

TEST(Partitions, EachKeepsACopyOfWhatAllItsSmsRead) {
  for (const int partitions : {1, 2, 3, 4}) {
    const LaunchResult launch = sweep_array(fmt::format("gpu.l2.partitions={}", partitions), 64 * 32 * 64, 1,
                                            "i / 2048 * 32 + i % 32");
    EXPECT_EQ(launch.traffic.l2_dram.read, 64 * 128);
    EXPECT_EQ(launch.metric("lts__t_sectors_srcunit_ltcfabric.sum"), 64 * 4 * (partitions - 1));
  }
}

}  // namespace
}  // namespace memwarp::test
