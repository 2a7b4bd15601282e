#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include "hwmodels/config/loader.hpp"
#include "kernels/user/npy.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"
#include "validation/validate.hpp"

namespace memwarp::test {
namespace {

using testing::HasSubstr;

/// A sixteenth of L2 keeps the arrays small.
constexpr const char* kSmall = "elements=1048576 gpu.l2.size=3MiB gpu.launch.overhead_ns=0 ";

void expect_same_demand(const RunResult& a, const RunResult& b) {
  for (size_t index = 0; index < a.launches[0].buffers.size(); ++index) {
    const BufferResult& one = a.launches[0].buffers[index];
    const BufferResult& other = b.launches[0].buffers[index];
    EXPECT_EQ(one.allocated_bytes, other.allocated_bytes);
    EXPECT_EQ(one.traffic.logical.read, other.traffic.logical.read);
    EXPECT_EQ(one.traffic.logical.write, other.traffic.logical.write);
  }
}

class SaxpySlow : public testing::TestWithParam<std::string> {};

TEST_P(SaxpySlow, GainsOnConstantDataAndLosesLittleOnRandom) {
  const RunResult plain = run_builtin("saxpy", GetParam(), "data=constant");
  for (const std::string buffers : {"x,y", "x,y,z"}) {
    const RunResult constant = run_builtin("saxpy", GetParam(), "data=constant compressible=" + buffers);
    const RunResult random = run_builtin("saxpy", GetParam(), "data=random compressible=" + buffers);
    EXPECT_EQ(constant.check, "passed");
    EXPECT_LE(constant.dram_bytes(), plain.dram_bytes() / 2);
    EXPECT_LT(constant.time_us, 0.7 * plain.time_us);
    EXPECT_GE(random.dram_bytes(), 0.995 * plain.dram_bytes());
    EXPECT_THAT(random.time_us / plain.time_us, testing::AllOf(testing::Ge(0.99), testing::Le(1.05)));
    expect_same_demand(plain, constant);
    expect_same_demand(plain, random);
  }
}

INSTANTIATE_TEST_SUITE_P(Gpus, SaxpySlow, testing::Values("rtx4090", "h100"));

TEST(Compression, ReproducesThePublishedShares) {
  int checked = 0;
  for (const Measurement& row : builtin_measurements()) {
    if (!row.probe->gives_shares) continue;
    ++checked;
    const double tolerance = row.values[0] == 1 || row.gpu == "h100" ? 0.02 : 0.13;
    EXPECT_NEAR(row.probe->predict(load_gpu(row.gpu), row.inputs)[0], row.values[0], tolerance)
        << row.identity();
  }
  EXPECT_EQ(checked, 16);
}

TEST(Compression, WeightsGainOnlyOnceMostOfThemAreZeros) {
  const auto stored_share = [](const std::string& density) {
    const RunResult run = expect_passes(
        "gemv", "rows=64 cols=1024 format=fp16 compressible=weights density=" + density, "h100");
    const std::vector<BufferResult>& buffers = run.launches[0].buffers;
    return std::ranges::find(buffers, "weights", &BufferResult::name)->compression.stored_share;
  };
  EXPECT_EQ(stored_share("1"), 1);
  EXPECT_GT(stored_share("0.5"), 0.9);
  EXPECT_NEAR(stored_share("0.3"), 0.5, 0.02);
  EXPECT_EQ(stored_share("0"), 0.25);
}

TEST(Compression, AGpuThatDoesNotGrantItSaysSoAndGainsNothing) {
  const RunResult denied = run_builtin(
      "saxpy", "rtx4090", kSmall + std::string("data=zeros compressible=x gpu.compression.granted=no"));
  EXPECT_THAT(denied.warnings, testing::ElementsAre(HasSubstr("does not grant compression")));
  EXPECT_TRUE(denied.launches[0].buffers[0].compression.requested);
  EXPECT_FALSE(denied.launches[0].buffers[0].compression.granted);
  EXPECT_EQ(denied.time_us, run_builtin("saxpy", "rtx4090", kSmall + std::string("data=zeros")).time_us);
}

class Compressed : public testing::Test {
 protected:
  /// Launches of the kernels below over 4 MiB of zeros.
  RunResult run(const std::vector<std::string>& kernels, const std::string& settings = "",
                const std::string& gpu = "rtx4090", const RunOptions& options = {}) const {
    sandbox.write("k.cu", R"(
      #define KERNEL(name, statement) __global__ void name(unsigned* data) { const unsigned i = blockIdx.x * 256 + threadIdx.x; statement; }
      KERNEL(read, if (data[i] == 12345) data[0] = 1)
      KERNEL(gather, if (i % 256 < 8 && data[i / 256 * 2654435761u % 4096 * 256 + i % 8] == 12345) data[0] = 1)
      KERNEL(scramble, data[i] = (i + 1) * 2654435761u)
      KERNEL(scramble_late_half, if (i >= 1 << 19) data[i] = (i + 1) * 2654435761u)
      KERNEL(ones, data[i] = 1)
      KERNEL(rewrite_a_word, if (((volatile unsigned*)data)[i] == 0 && i % 32 == 0) ((volatile unsigned*)data)[i] = 0)
      KERNEL(poke, if (i % 32 < 8) data[i] = 0))");
    std::string yaml = "source: k.cu\nbuffers: {data: 'u32[1048576]'}\ncompressible: [data]\nlaunches:\n";
    for (const std::string& kernel : kernels)
      yaml += "  - {kernel: " + kernel + ", grid: 4096, block: 256, arguments: [data]}\n";
    return run_builtin(sandbox.write("w.yaml", yaml), gpu, settings, options);
  }
  static double read_share(const RunResult& result, size_t launch) {
    return result.launches[launch].traffic.l2_dram.read / (4 << 20);
  }

  Sandbox sandbox;
};

TEST_F(Compressed, OverwritingWithRandomDataTakesTheSavingAway) {
  const RunResult result = run({"read", "scramble", "read", "ones", "read"});
  EXPECT_NEAR(read_share(result, 0), 0.25, 0.005);
  EXPECT_NEAR(read_share(result, 2), 1, 0.005);
  EXPECT_NEAR(read_share(result, 4), 0.25, 0.005);
}

TEST_F(Compressed, OnAmpereOnlyCopiesFromTheHostAreCompressed) {
  const RunResult result = run({"read", "ones", "read"}, "", "rtx3090");
  EXPECT_NEAR(read_share(result, 0), 0.25, 0.005);
  EXPECT_NEAR(read_share(result, 2), 1, 0.005);
  EXPECT_THAT(result.warnings, testing::Contains(HasSubstr("what kernels write to data stays uncompressed")));
}

TEST_F(Compressed, RewritingPartOfALineLeavesItUncompressed) {
  const RunResult result = run({"read", "rewrite_a_word", "read", "ones", "read"}, "", "h100");
  EXPECT_EQ(read_share(result, 0), 0.25);
  EXPECT_EQ(read_share(result, 2), 1);
  EXPECT_EQ(read_share(result, 4), 0.25);
}

TEST_F(Compressed, OnHopperOnlyL2SeesFewerSectors) {
  const RunResult with = run({"read", "ones"}, "", "h100");
  const RunResult without = run({"read", "ones"}, "compressible=none", "h100");
  const auto share = [&](size_t launch, const std::string& source) {
    const std::string metric = "lts__t_sectors_srcunit_" + source + ".sum";
    return with.launches[launch].metric(metric) / without.launches[launch].metric(metric);
  };
  EXPECT_EQ(with.launches[0].traffic.l1_l2.read, 4 << 20);
  EXPECT_EQ(with.launches[1].traffic.l1_l2.write, 4 << 20);
  EXPECT_NEAR(share(0, "tex_op_read"), 0.625, 0.02);
  EXPECT_NEAR(share(0, "ltcfabric"), 0.25, 0.02);
  EXPECT_EQ(share(1, "tex_op_write"), 0.25);
  EXPECT_NEAR(share(1, "ltcfabric"), 0.25, 0.02);
}

TEST_F(Compressed, ASliceHandsTheOtherPartitionOneCompressedSectorACycle) {
  const auto busy = [&](const std::string& ratio) {
    const LaunchResult launch = run({"read"}, "gpu.compression.ratios=" + ratio, "h100").launches[0];
    return launch.metric("lts__throughput.avg.pct_of_peak_sustained_elapsed") * launch.time_us;
  };
  // Each line takes two cycles on its way to the SM, and half of them cross.
  EXPECT_NEAR(busy("2") / busy("4"), 3 / 2.5, 0.03);
}

TEST_F(Compressed, HoppersL2HoldsNoMoreLines) {
  const std::string small = "gpu.l2.partitions=1 gpu.l2.size=2560KiB ";
  EXPECT_NEAR(read_share(run({"read"}, small, "h100", {.warm = true}), 0), 0.25, 0.02);
  EXPECT_LT(
      read_share(run({"read"}, small + "gpu.compression.l2_capacity_gain=2", "h100", {.warm = true}), 0),
      0.05);
}

TEST_F(Compressed, ScatteredSectorsGainNothing) {
  const RunResult with = run({"gather"});
  const RunResult without = run({"gather"}, "compressible=none");
  EXPECT_EQ(with.dram_bytes(), without.dram_bytes());
  EXPECT_GE(with.time_us, without.time_us);
  // At 2:1, one sector costs two.
  EXPECT_GE(run({"gather"}, "gpu.compression.ratios=2").dram_bytes(), 2 * without.dram_bytes());
}

TEST_F(Compressed, AWriteOfPartOfAUnitReadsTheRest) {
  const std::string small = "gpu.l2.size=288KiB ";
  EXPECT_EQ(read_share(run({"poke"}, small + "compressible=none"), 0), 0);
  EXPECT_GT(read_share(run({"poke"}, small), 0), 0.2);
}

TEST_F(Compressed, ASmallMetadataCacheMissesMore) {
  const auto metadata = [&](const std::string& size) {
    return run({"gather"}, "gpu.compression.metadata_bits=2 gpu.compression.metadata_cache_size=" + size)
        .launches[0]
        .buffers[0]
        .compression.metadata_bytes;
  };
  EXPECT_GT(metadata("0"), 4 * metadata("256KiB"));
}

TEST_F(Compressed, AnL2ThatKeepsLinesCompressedHoldsAndSendsLess) {
  const std::string small = "gpu.l2.size=2880KiB gpu.compression.l2_capacity_gain=2 gpu.compression.in_l2=";
  const RunResult kept = run({"read"}, small + "yes", "rtx4090", {.warm = true});
  const RunResult expanded = run({"read"}, small + "no", "rtx4090", {.warm = true});
  EXPECT_EQ(kept.dram_bytes(), 0);
  EXPECT_EQ(kept.launches[0].traffic.l1_l2.read, 1 << 20);
  EXPECT_NEAR(read_share(expanded, 0), 0.25, 0.01);
  EXPECT_EQ(expanded.launches[0].traffic.l1_l2.read, 4 << 20);
}

TEST_F(Compressed, SamplingNoticesWhereTheDataChanges) {
  const std::string small = "gpu.sm.count=2 gpu.l2.size=72KiB";
  const RunResult sampled = run({"scramble_late_half", "read"}, small);
  EXPECT_NEAR(read_share(sampled, 1), (0.25 + 1) / 2, 0.02);
}

TEST_F(Compressed, TheMatchedExperimentAccountsForEveryByte) {
  const nlohmann::json found = sandbox.json(
      "run saxpy --set elements=1048576 --set data=sparse --compare-compression")["runs"][0]
                                                                                 ["compression_comparison"];
  EXPECT_EQ(found["without"]["dram_bytes"], 8 << 20);
  EXPECT_EQ(found["dram_bytes"]["saved_by_compression"], 4 << 20);
  EXPECT_EQ(found["dram_bytes"]["saved_by_cache_reuse"], 4 << 20);
  EXPECT_EQ(found["dram_bytes"]["saved_by_further_reuse"], 0);
  EXPECT_LT(found["optimistic"]["time_us"], found["with"]["time_us"]);
  EXPECT_GT(found["pessimistic"]["time_us"], found["with"]["time_us"]);
}

TEST_F(Compressed, ATraceCarriesTheDataForOtherAlgorithms) {
  const std::string saxpy = "run saxpy --set elements=262144 --set data=ramp ";
  const nlohmann::json original =
      sandbox.json(saxpy + "--compressible x,y --save-trace t")["runs"][0]["launches"];
  EXPECT_EQ(sandbox.json("replay t")["runs"][0]["launches"], original);
  const nlohmann::json buffers =
      sandbox.json("replay t --set gpu.compression.algorithms=zeros --compressible x")["runs"][0]["launches"]
                                                                                      [0]["buffers"];
  EXPECT_LE(original[0]["buffers"][0]["compression"]["stored_share"], 0.5);
  EXPECT_EQ(buffers[0]["compression"]["stored_share"], 1);
  EXPECT_EQ(buffers[1]["compression"]["granted"], false);

  sandbox.memwarp(saxpy + "--save-trace bare");
  EXPECT_THAT(sandbox.memwarp("replay bare --compressible x").err,
              HasSubstr("compression cannot be evaluated"));
  EXPECT_EQ(sandbox.memwarp("replay bare --compare-compression").status, 2);
  EXPECT_THAT(sandbox.memwarp(saxpy + "--compressible xx").err, HasSubstr("did you mean 'x'"));
}

TEST_F(Compressed, CompressibilityCountsATensorsUnits) {
  std::vector<uint32_t> words(128);
  for (uint32_t index = 32; index < words.size(); ++index)
    words[index] = index < 64 && index % 4 != 0 ? 0 : static_cast<uint32_t>(random_bits(1, index));
  write_npy(sandbox.path("t.npy"), {.type = find_element_type("u32"), .dimensions = {words.size()}},
            reinterpret_cast<const std::byte*>(words.data()));
  const nlohmann::json report = sandbox.json("compressibility t.npy");
  EXPECT_EQ(report["ratios"], nlohmann::json({4, 2, 1}));
  EXPECT_EQ(report["tensors"][0]["algorithms"]["hopper"]["shares"], nlohmann::json({0.25, 0.25, 0.5}));
  EXPECT_EQ(report["tensors"][0]["algorithms"]["repeat"]["stored_share"], 13.0 / 16);
}

}  // namespace

}  // namespace memwarp::test
