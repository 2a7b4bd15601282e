#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"

// Mechanisms that an H100's counters show. Each is compared with itself switched off.
namespace memwarp::test {
namespace {

constexpr const char* kL2Reads = "lts__t_sectors_srcunit_tex_op_read.sum";
constexpr const char* kL2Writes = "lts__t_sectors_srcunit_tex_op_write.sum";
constexpr const char* kDramReads = "dram__bytes_read.sum";
constexpr const char* kDramWrites = "dram__bytes_write.sum";
constexpr double kMiB = 1 << 20;

struct Kernel {
  std::string body;
  int blocks = 1;
  int threads = 32;
  std::string prelude;

  LaunchResult run(const std::string& settings = "", const std::string& gpu = "h100",
                   bool warm = false) const {
    return run_cuda(prelude +
                        "__global__ void k(float* data, int n) { const int t = threadIdx.x; "
                        "const int i = blockIdx.x * blockDim.x + t; " +
                        body + " }",
                    {.grid = std::to_string(blocks),
                     .block = std::to_string(threads),
                     .arguments = {"data=f32[2097152]", "n=i32:64"}},
                    gpu, settings, {.warm = warm, .exact = true})
        .launches[0];
  }
  /// What the settings add to the time.
  double added_us(const std::string& settings) const { return run(settings).time_us - run().time_us; }
};

TEST(Modelled, L1MergesAWarpsStoresToNeighbouringFields) {
  const Kernel fields{"data[2 * i] = 1; data[2 * i + 1] = 2;", 64, 256};
  EXPECT_EQ(fields.run().metric(kL2Writes), 64 * 256 / 4);
  EXPECT_EQ(fields.run("gpu.l1.merged_stores=0").metric(kL2Writes), 64 * 256 / 2);
}

TEST(Modelled, AStoreThatNothingJoinsStillReachesL2) {
  const Kernel lone{"data[8 * i] = 1;"};
  EXPECT_EQ(lone.run().metric(kL2Writes), 32);
  EXPECT_GT(lone.added_us("gpu.l1.merge_cycles=4000"), 1.8);
}

TEST(Modelled, APartlyWrittenSectorIsReadFromDramOnlyWithEcc) {
  // It fits L2, but not the share that may be partly written.
  const Kernel strided{"data[8 * i] = 1;", 1024, 256};
  const std::string small = "gpu.l2.size=10MiB";
  EXPECT_GT(strided.run(small).metric(kDramReads), 6 * kMiB);
  EXPECT_EQ(strided.run(small + " gpu.dram.ecc=no").metric(kDramReads), 0);
  const LaunchResult geforce = strided.run("gpu.l2.size=4608KiB", "rtx4090");
  EXPECT_EQ(geforce.metric(kDramReads), 0);
  EXPECT_GT(geforce.metric(kDramWrites), 3 * kMiB);
}

TEST(Modelled, OnlyAShareOfL2StaysDirty) {
  const Kernel fill{"((float4*)data)[i] = {1, 2, 3, 4};", 2048, 256};
  const LaunchResult limited = fill.run("gpu.l2.size=20MiB gpu.l2.dirty_share=0.25");
  EXPECT_NEAR(static_cast<double>(limited.dirty_bytes_left), 5 * kMiB, 0.1 * kMiB);
  EXPECT_EQ(limited.metric(kDramWrites) + static_cast<double>(limited.dirty_bytes_left), 8 * kMiB);
  EXPECT_EQ(fill.run("gpu.l2.size=20MiB gpu.l2.dirty_share=1").metric(kDramWrites), 0);
}

TEST(Modelled, AGpcMergesUpToFourReadsOfALine) {
  const Kernel broadcast{"if (__ldcg(data + t) > 1) *data = 1;", 128, 256};
  EXPECT_EQ(broadcast.run("gpu.crossbar.merged_reads=1").metric(kL2Reads), 128 * 32);
  EXPECT_EQ(broadcast.run().metric(kL2Reads), 128 * 32 / 4);
}

TEST(Modelled, AnSmAloneOnItsPortHasAllOfIt) {
  const auto more_writes_us = [](const std::string& settings) {
    return Kernel{"for (int j = 0; j < 2 * n; ++j) data[j * 1024 + t] = 1;", 1, 1024}.run(settings).time_us -
           Kernel{"for (int j = 0; j < n; ++j) data[j * 1024 + t] = 1;", 1, 1024}.run(settings).time_us;
  };
  EXPECT_NEAR(more_writes_us("gpu.crossbar.sms_per_port=1") / more_writes_us(""), 2, 0.1);
}

TEST(Modelled, AtomicsOnOneAddressGoAtTheRateOfTheirType) {
  const auto cycles_each = [](const std::string& body) {
    return (Kernel{body, 128, 256}.run().time_us - Kernel{body, 64, 256}.run().time_us) * 1705 / (64 * 256);
  };
  EXPECT_NEAR(cycles_each("atomicAdd(data + (t >> n), 1);"), 3, 0.1);
  EXPECT_NEAR(cycles_each("atomicAdd((int*)data + t / (8 * n), 1);"), 1.25, 0.1);
  // ptxas adds up a warp's lanes where it can see that they share the address.
  EXPECT_LT(cycles_each("atomicAdd((int*)data, 1);"), 0.1);
}

TEST(Modelled, ALoopThatOutgrowsTheInstructionCacheWaitsForItsCode) {
  const Kernel loop{
      "float x[4] = {1.f * t, 2, 3, 4}; _Pragma(\"unroll 1\") for (int j = 0; j < n; ++j) {"
      "_Pragma(\"unroll\") for (int u = 0; u < 512; ++u) x[u % 4] = x[u % 4] * x[u % 4] + t; }"
      "data[t] = x[0] + x[1] + x[2] + x[3];"};
  const char* waits = "smsp__average_warps_issue_stalled_no_instruction_per_issue_active.ratio";
  // The first of 64 rounds fetches it.
  EXPECT_NEAR(loop.run("gpu.sm.code_cache.size=64KiB gpu.sm.code_cache.miss_cycles=33").metric(waits), 0.5,
              0.05);
  const std::string small = "gpu.sm.code_cache.size=4KiB gpu.sm.code_cache.miss_cycles=3 ";
  EXPECT_NEAR(loop.run(small).metric(waits), 2, 0.2);
  EXPECT_NEAR(
      loop.run(small + "gpu.sm.code_cache.gpc_size=4KiB gpu.sm.code_cache.gpc_miss_cycles=6").metric(waits),
      5, 0.3);
}

TEST(Modelled, AConstantTableThatOutgrowsItsCacheMissesEachTimeRound) {
  const auto misses = [](int words) {
    const Kernel walk{"int at = 0; for (int j = 0; j < 4 * n; ++j) at = table[(at + 16 * j) % " +
                          std::to_string(words) + "]; data[t] = at;",
                      1, 32, "__constant__ int table[1024];"};
    return (walk.run("gpu.sm.constant_cache.miss_cycles=1980").time_us -
            walk.run("gpu.sm.constant_cache.miss_cycles=0").time_us);
  };
  EXPECT_NEAR(misses(256), 16, 1);
  EXPECT_NEAR(misses(1024), 256, 2);
}

TEST(Modelled, ABarrierCostsSomethingForEachWarp) {
  const Kernel barriers{"for (int j = 0; j < n; ++j) __syncthreads();", 1, 1024};
  const auto cycles = [&](const char* each) {
    return barriers.run(std::string("gpu.sm.barrier_warp_cycles=") + each).metric("sm__cycles_elapsed.max");
  };
  EXPECT_NEAR((cycles("8") - cycles("4")) / 64, 4 * 31, 8);
}

TEST(Modelled, AColdLaunchPaysForItsCodeAndOneThatUsesMemoryForPageTables) {
  const std::string costs =
      "gpu.launch.cold_ns=1000 gpu.launch.page_walk_ns=2000 gpu.launch.max_page_walks=3";
  const auto cold_us = [&](const Kernel& kernel) {
    return kernel.run(costs).time_us - kernel.run(costs, "h100", true).time_us;
  };
  EXPECT_NEAR(cold_us({""}), 1, 0.01);
  EXPECT_NEAR(cold_us({"data[i] = 1;", 2048, 256}), 1 + 2, 0.05);
  EXPECT_NEAR(cold_us({"data[i] = 1;", 8192, 256}), 1 + 3 * 2, 0.05);
  // A pass that fills L2 leaves nothing of them for the next.
  const Kernel stream{"if (data[i] > 1) *data = 1;", 8192, 256};
  const std::string small = "gpu.l2.size=2560KiB gpu.launch.page_walk_ns=0 gpu.launch.cold_ns=";
  EXPECT_NEAR(
      stream.run(small + "1000", "h100", true).time_us - stream.run(small + "0", "h100", true).time_us, 1,
      0.01);
}

TEST(Modelled, AWarmLaunchLooksUpThePagesThatTheTlbsDidNotKeep) {
  const Kernel four_pages{"if (data[i] > 1) *data = 1;", 8192, 256};
  const auto warm_us = [&](const char* kept) {
    return four_pages
        .run(std::string("gpu.launch.warm_page_walk_ns=1000 gpu.launch.kept_pages=") + kept, "h100", true)
        .time_us;
  };
  EXPECT_NEAR(warm_us("1") - warm_us("4"), 3, 0.01);
  EXPECT_EQ(warm_us("4"), warm_us("100"));
}

TEST(Modelled, ServingTheOldestBlockFirstStaggersTheEndsOfAnSmsBlocks) {
  const Kernel busy{
      "float x[8] = {1.f * t, 2, 3, 4, 5, 6, 7, 8}; _Pragma(\"unroll 1\") for (int j = 0; j < n; ++j) {"
      "_Pragma(\"unroll\") for (int u = 0; u < 128; ++u) x[u % 8] = x[u % 8] * x[u % 8] + t; }"
      "data[t] = x[0] + x[1] + x[2] + x[3] + x[4] + x[5] + x[6] + x[7];",
      4 * 132, 512};
  const char* occupancy = "sm__warps_active.avg.pct_of_peak_sustained_active";
  const LaunchResult in_turn = busy.run("gpu.sm.oldest_first=no");
  const LaunchResult oldest_first = busy.run();
  EXPECT_GT(in_turn.metric(occupancy), 95);
  // Four blocks that end one after another are resident for 5/8 of the time on average.
  EXPECT_NEAR(oldest_first.metric(occupancy), 62.5, 5);
  EXPECT_LE(oldest_first.time_us, in_turn.time_us);
}

TEST(Modelled, AnInstructionThatHoldsItsPipeCostsABusySchedulerTurns) {
  const Kernel mixed{
      "float x[4] = {1.f * t, 2, 3, 4}; int y[4] = {t, n, i, 4}; _Pragma(\"unroll 1\") for (int j = 0; j < "
      "n; ++j) {"
      "_Pragma(\"unroll\") for (int u = 0; u < 64; ++u) { x[u % 4] = x[u % 4] * x[u % 4] + t;"
      "y[u % 4] = __byte_perm(y[u % 4], t, n); } }"
      "data[t] = x[0] + x[1] + x[2] + x[3] + (y[0] ^ y[1] ^ y[2] ^ y[3]);",
      1, 1024};
  const auto cycles = [&](const char* loss) {
    return mixed.run(std::string("gpu.sm.issue_loss_cycles=") + loss).metric("sm__cycles_elapsed.max");
  };
  EXPECT_NEAR((cycles("1") - cycles("0.5")) / (8 * 64 * 64), 0.5, 0.05);
}

TEST(Modelled, AWriteOfPartOfASectorBringsItsMaskToTheSlice) {
  const Kernel partial{"for (int j = 0; j < n; ++j) data[(i * 32 + j * 8) % 2097152] = 1;", 128, 256};
  const std::string wide_sm =
      "gpu.crossbar.sm_write_bytes_per_cycle=512 gpu.l2.write_bytes_per_cycle=16 gpu.l1.merged_stores=0 "
      "gpu.crossbar.mask_bytes=";
  EXPECT_NEAR(partial.run(wide_sm + "32", "rtx4090").time_us / partial.run(wide_sm + "0", "rtx4090").time_us,
              2, 0.15);
}

TEST(Modelled, AWarmRunSettlesWhereEachPartitionKeepsWhatItReads) {
  const Kernel reader{
      "float sum = 0; for (int j = 0; j < 8; ++j) sum += data[j * 262144 + i]; if (sum > 1) *data = 1;", 256,
      1024};
  // Half of the 8 MiB are in both partitions at first, which is more than L2 holds.
  EXPECT_LT(reader.run("gpu.l2.size=11840KiB", "h100", true).metric(kDramReads), 0.02 * 8 * kMiB);
}

TEST(Modelled, MatrixProductsLowerTheClock) {
  const auto clock_mhz = [](const Kernel& kernel) {
    const LaunchResult result = kernel.run();
    return result.metric("sm__cycles_elapsed.max") / result.time_us;
  };
  EXPECT_NEAR(clock_mhz({"data[t] = 1;"}), 1980, 1);
  EXPECT_NEAR(
      clock_mhz({"float d[4] = {}; asm(\"mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, "
                 "{%4,%4}, {%4}, {%0,%1,%2,%3};\" : \"+f\"(d[0]), \"+f\"(d[1]), \"+f\"(d[2]), \"+f\"(d[3]) "
                 ": \"r\"(t)); data[t] = d[0];"}),
      1790, 1);
}

TEST(Modelled, TheDriverLeavesRoomInTheCarveOutForAsManyBlocksAgain) {
  const auto carveout_kib = [](int words, int threads) {
    const std::string body = words == 0 ? "data[t] = 1;"
                                        : "__shared__ float s[" + std::to_string(words) +
                                              "]; s[t] = t; __syncthreads(); data[t] = s[n];";
    return Kernel{body, 1, threads}.run().metric("launch__shared_mem_config_size") / 1024;
  };
  EXPECT_EQ(carveout_kib(0, 256), 32);
  EXPECT_EQ(carveout_kib(0, 1024), 8);
  EXPECT_EQ(carveout_kib(1024, 256), 100);
  EXPECT_EQ(carveout_kib(2080, 1024), 32);
}

TEST(Modelled, AnAsynchronousCopyHasTheBankConflictsOfAStore) {
  const LaunchResult copy =
      Kernel{
          "__shared__ float4 s[256]; asm volatile(\"cp.async.cg.shared.global [%0], [%1], 16;\" :: "
          "\"r\"((unsigned)__cvta_generic_to_shared(s + 8 * t)), \"l\"(data + 4 * t)); "
          "asm volatile(\"cp.async.wait_all;\" ::: \"memory\"); data[t] = s[8 * t].x;"}
          .run();
  EXPECT_EQ(copy.metric("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ldgsts.sum"), 32);
  EXPECT_EQ(copy.metric("l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ldgsts.sum"), 28);
}

TEST(Modelled, AnAsynchronousCopyReachesTheBanksALineOfItsSourceAtATime) {
  const auto conflicts = [](const std::string& source) {
    return Kernel{
        "__shared__ float4 s[32]; asm volatile(\"cp.async.cg.shared.global [%0], [%1], 16;\" :: "
        "\"r\"((unsigned)__cvta_generic_to_shared(s + t)), \"l\"(data + 4 * (" +
        source +
        "))); "
        "asm volatile(\"cp.async.wait_all;\" ::: \"memory\"); data[t] = s[t].x;"}
        .run()
        .metric("l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ldgsts.sum");
  };
  EXPECT_EQ(conflicts("31 - t"), 0);
  // Lanes t and t + 16 read one line, and write the same banks.
  EXPECT_EQ(conflicts("t % 16 * 2 + t / 16"), 4);
}

TEST(Modelled, ReadsAndWritesOfL2HaveTheirOwnHitRates) {
  const LaunchResult copy = Kernel{"data[4096 + t] = data[t];"}.run("", "rtx4090");
  EXPECT_EQ(copy.metric("lts__t_sector_op_read_hit_rate.pct"), 0);
  EXPECT_EQ(copy.metric("lts__t_sector_op_write_hit_rate.pct"), 100);
  EXPECT_EQ(copy.metric("lts__t_sectors_lookup_hit.sum"), 4);
}

}  // namespace
}  // namespace memwarp::test
