#include "hwmodels/config/loader.hpp"
#include "sim/study/study_file.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"
#include "validation/probes/probe.hpp"

namespace memwarp::test {
namespace {

TEST(Gpus, AreFoundByTheirUsualSpellings) {
  for (const auto& [spelling, name] : {std::pair{"RTX 4090", "rtx4090"},
                                       {"NVIDIA GeForce RTX 5090", "rtx5090"},
                                       {"3060", "rtx3060"},
                                       {"Tesla T4", "t4"},
                                       {"Radeon RX 7900 XTX", "rx7900xtx"},
                                       {"Arc-B580", "b580"},
                                       {"Jetson AGX Orin", "orin"}})
    EXPECT_EQ(load_gpu(spelling).name, name);
}

TEST(Gpus, InheritNoKnowledgeFromAnotherArchitecture) {
  EXPECT_EQ(load_gpu("rtx4070").provenance.at("sm.registers").source, "documented");
  EXPECT_EQ(load_gpu("rx7900xtx").provenance.at("line_bytes").source, "assumed");
  EXPECT_EQ(load_gpu("b200").provenance.at("sm.fence_cycles").source, "assumed");
  EXPECT_EQ(load_gpu("b200").provenance.at("sm.max_blocks").source, "documented");
}

TEST(Gpus, AnotherVendorsIsCalledAWhatIf) {
  const Sandbox sandbox;
  EXPECT_THAT(sandbox.memwarp("run saxpy --set elements=99 --gpu b580").out,
              testing::HasSubstr("what-if, and is not validated"));
  EXPECT_THAT(sandbox.memwarp("run saxpy --set elements=99 --gpu a10").out,
              testing::Not(testing::HasSubstr("what-if")));
}

// docs/gpus.md cites them.
TEST(GpusSlow, HaveTheirPublishedLatencies) {
  for (const auto& [gpu, kib, cycles] :
       std::vector<std::tuple<const char*, double, double>>{{"rtx5090", 8, 44},
                                                            {"rtx5090", 1024, 360},
                                                            {"rtx5090", 4e5, 936},
                                                            {"rtx5080", 1024, 358},
                                                            {"rtx5080", 4e5, 877},
                                                            {"b200", 8, 40},
                                                            {"b200", 1024, 295},
                                                            {"b200", 6e5, 860},
                                                            {"rtx3060", 3e4, 522},
                                                            {"t4", 8, 32},
                                                            {"t4", 1024, 188},
                                                            {"rx7900xtx", 2e4, 376}})
    EXPECT_NEAR(latency_probe().predict(load_gpu(gpu), {"", {{"buffer_kib", kib}}}).front() / cycles, 1, 0.1)
        << gpu << " " << kib;
}

TEST(GpusSlow, EachReadsWeightsAtOverHalfItsBandwidth) {
  for (const std::string& gpu : builtin_gpu_names()) {
    const double peak = load_gpu(gpu).dram.peak_gb_per_s();
    const RunResult run =
        expect_passes("gemv", "format=fp16 cols=8192 rows=" + std::to_string(static_cast<int>(peak)), gpu);
    EXPECT_THAT(run.footprint_bytes() / run.time_us / 1000 / peak,
                testing::AllOf(testing::Gt(0.5), testing::Lt(1)))
        << gpu;
  }
}

TEST(GpusSlow, TheBestSparseLayoutDiffersBetweenVendors) {
  Plan study = load_study("vendors");
  study.cases.resize(2);
  const std::vector<RunResult> runs = run_plan(study, {.check = false}, 1);
  EXPECT_LT(runs.at(1).time_us, 0.9 * runs.at(0).time_us);
  EXPECT_GT(runs.at(5).time_us, 1.1 * runs.at(4).time_us);
}

}  // namespace
}  // namespace memwarp::test
