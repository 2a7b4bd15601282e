#include "sim/study/study_file.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"

// What is known of layouts on real GPUs comes out of the mechanisms. Most tests run a study of
// configs/studies/.
namespace memwarp::test {
namespace {

/// The runs of some of a study's cases on its first GPU, in that order.
std::vector<RunResult> run_cases(const std::string& study, const std::vector<std::string>& labels,
                                 const std::vector<Assignment>& settings = {}) {
  Plan plan = load_study(study);
  plan.gpus = {plan.gpus.empty() ? "rtx4090" : plan.gpus.front()};
  plan.settings.insert(plan.settings.end(), settings.begin(), settings.end());
  const std::vector<Case> all = std::exchange(plan.cases, {});
  for (const std::string& label : labels)
    plan.cases.push_back(all.at(std::ranges::find(all, label, &Case::label) - all.begin()));
  return run_plan(plan, {.check = false}, 1);
}

double stall(const RunResult& run, const std::string& reason) {
  return run.launches.front().metric("smsp__average_warps_issue_stalled_" + reason +
                                     "_per_issue_active.ratio");
}

double footprint(const RunResult& run) { return static_cast<double>(run.weight_bytes.value_or(0)); }

TEST(FindingsSlow, DecodingReachesMostOfDramsPeak) {
  for (const RunResult& run : run_cases("formats", {"fp16", "int8", "int4, groups of 128"}))
    EXPECT_GT(footprint(run) / run.time_us / 1000, 0.8 * 1008) << run.label;
}

TEST(FindingsSlow, PaddingToLinesHalvesTheSavingOfInt4) {
  const auto runs =
      run_cases("int4-layouts", {"fp16", "int4, packed", "int4, 128 to a cache line"}, {{"rows", "256"}});
  EXPECT_NEAR(1 - footprint(runs[1]) / footprint(runs[0]), 0.75, 0.01);
  EXPECT_NEAR(1 - footprint(runs[2]) / footprint(runs[0]), 0.5, 0.01);
}

TEST(FindingsSlow, TheGainOfInt4EndsAsTheBatchGrows) {
  const auto speed_up = [](const std::string& batch) {
    const auto runs = run_cases(
        "int4-batch", {"fp16, batch " + batch, "int4, batch " + batch},
        {{"gpu.launch.overhead_ns", "0"}, {"gpu.launch.cold_ns", "0"}, {"gpu.launch.page_walk_ns", "0"}});
    return runs[0].time_us / runs[1].time_us;
  };
  EXPECT_NEAR(speed_up("1"), 4, 0.45);
  EXPECT_NEAR(speed_up("16"), 4, 0.45);
  EXPECT_NEAR(speed_up("256"), 1, 0.1);
}

TEST(FindingsSlow, AtHalfDensityCsrLosesWhereTwoOfFourWins) {
  const auto runs = run_cases("half-density", {"dense", "csr", "2:4"});
  EXPECT_GT(runs[1].time_us, 1.3 * runs[0].time_us);
  EXPECT_LT(runs[2].time_us, 0.7 * runs[0].time_us);
}

TEST(FindingsSlow, SmallBlocksLoseToTheirMetadata) {
  const auto runs = run_cases("block-size", {"16 x 16", "2 x 2"});
  EXPECT_GT(runs[1].time_us, 1.6 * runs[0].time_us);
  const std::vector<BufferResult>& buffers = runs[1].launches.front().buffers;
  EXPECT_EQ(buffers[1].name, "columns");
  EXPECT_NEAR(buffers[1].traffic.l2_dram.read / buffers[0].traffic.l2_dram.read, 1, 0.01);
}

TEST(FindingsSlow, NarrowSharedLoadsShowMioThrottle) {
  const auto runs = run_cases("shared-loads", {"4 bytes", "16 bytes"}, {{"cols", "128"}});
  EXPECT_GT(runs[0].time_us, 1.3 * runs[1].time_us);
  EXPECT_GT(stall(runs[0], "mio_throttle"), 2 * stall(runs[1], "mio_throttle"));
  // On an H100 too, this kernel waits longer still for the short scoreboard.
  for (const char* other : {"long_scoreboard", "barrier", "not_selected", "wait"})
    EXPECT_GT(stall(runs[0], "mio_throttle"), stall(runs[0], other)) << other;
}

TEST(FindingsSlow, RegisterTilesHelpUntilTheySpill) {
  // A few SMs with a few blocks each behave as the whole GPU does.
  const auto runs = run_cases("register-tiles", {"shared tiles", "2 x 2", "4 x 4", "16 x 16"},
                              {{"rows", "512"}, {"batch", "512"}, {"gpu.sm.count", "4"}});
  const auto occupancy = [](const RunResult& run) {
    return run.launches.front().metric("sm__maximum_warps_per_active_cycle_pct");
  };
  EXPECT_GT(runs[0].time_us, 1.5 * runs[1].time_us);
  EXPECT_GT(runs[1].time_us, 1.3 * runs[2].time_us);
  EXPECT_GT(runs[3].time_us, 1.5 * runs[2].time_us);
  EXPECT_LT(occupancy(runs[3]), occupancy(runs[2]) / 2);
  EXPECT_GT(runs[3].launches.front().metric("l1tex__t_requests_pipe_lsu_mem_local_op_ld.sum"), 0);
}

TEST(FindingsSlow, PrefetchingAndSwizzlingPay) {
  const std::string common = "rows=1024 cols=2048 batch=64 prepacked=no split=1 ";
  const RunResult best = run_builtin("gemm", "a100", common);
  const RunResult plain = run_builtin("gemm", "a100", common + "shared_layout=plain");
  const auto conflicts = [](const RunResult& run) {
    return run.launches.front().metric("l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum");
  };
  EXPECT_EQ(conflicts(best), 0);
  EXPECT_EQ(conflicts(run_builtin("gemm", "a100", common + "shared_layout=padded")), 0);
  EXPECT_GT(conflicts(plain), 0);
  EXPECT_GT(plain.time_us, 1.5 * best.time_us);
  EXPECT_GT(run_builtin("gemm", "a100", common + "stages=1").time_us, 1.4 * best.time_us);
}

TEST(FindingsSlow, RepackingPaysAfterItsCostIsSaved) {
  const auto runs = run_cases("repack", {"prepack, batch 1", "dequantize, batch 1"});
  const auto figure = [&](const char* name) { return runs[0].figure(name).value_or(0); };
  const double uses = figure("uses_to_pay");
  EXPECT_LE(figure("repack_and_after_us") + (uses - 1) * figure("after_us"), uses * figure("before_us"));
  EXPECT_GT(figure("repack_and_after_us") + (uses - 2) * figure("after_us"),
            (uses - 1) * figure("before_us"));
  EXPECT_EQ(runs[1].figure("uses_to_pay"), INFINITY);
}

TEST(FindingsSlow, OrderResidencyAndTheSetAsideDecideWhatAttentionFindsInL2) {
  const std::string common = "context=4096 batch=1 block_heads=1 gpu.l2.size=12MiB gpu.sm.count=16 ";
  const auto attend = [&](const std::string& settings, bool warm = false) {
    return run_builtin("attention", "l40", common + settings, {.warm = warm}).launches[1];
  };
  const double grouped = attend("").traffic.l2_dram.read;
  EXPECT_GT(attend("order=spread").traffic.l2_dram.read, 3 * grouped);
  EXPECT_NEAR(attend("resident=2").metric("sm__maximum_warps_per_active_cycle_pct"), 100.0 * 8 / 48, 0.01);
  EXPECT_GT(attend("", true).buffers[0].traffic.l2_dram.read, 0.45 * grouped);
  EXPECT_LT(attend("persist=keys", true).buffers[0].traffic.l2_dram.read, 0.02 * grouped);
}

TEST(FindingsSlow, ReorderingShrinksPaddingAndGathers) {
  const std::string skewed = "rows=16384 cols=16384 density=0.001 structure=skewed layout=sliced_ell ";
  EXPECT_LT(footprint(run_builtin("spmv", "a40", skewed + "reorder=length")),
            footprint(run_builtin("spmv", "a40", skewed)) / 2);
  const auto sectors = [](const std::string& order) {
    return run_builtin("spmv", "a40",
                       "rows=16384 cols=16384 density=0.001 structure=shuffled reorder=" + order)
        .launches[0]
        .metric("l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum");
  };
  EXPECT_LT(sectors("rcm"), 0.7 * sectors("none"));
}

}  // namespace
}  // namespace memwarp::test
