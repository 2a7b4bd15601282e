#include "common/error.hpp"
#include "kernels/formats/format.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"

// The library's kernels give the right answer on shapes that are no multiple of anything.
namespace memwarp::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

/// Every one of `firsts` with every one of `seconds`.
void expect_all_pass(const std::string& workload, const std::string& common, const std::string& firsts,
                     const std::vector<std::string>& seconds) {
  const auto [key, values] = parse_assignment(firsts, "");
  for (const std::string& value : split(values, ',')) {
    for (const std::string& second : seconds)
      expect_passes(workload, fmt::format("{} {}={} {}", common, key, value, second));
  }
}

TEST(Library, ReportsTheParametersThatItUsed) {
  EXPECT_THAT(expect_passes("gemm", "rows=37 cols=51 batch=19 format=fp32 thread_tile=2 split=4").warnings,
              Contains(HasSubstr("split=4 is taken as 1")));
  const RunResult run = expect_passes(
      "spmv", "rows=37 cols=301 weights=random matrix=none structure=skewed layout=gaps index_bits=16");
  EXPECT_EQ(run.parameters["structure"], "skewed");
  EXPECT_EQ(run.parameters["index_bits"], 32);
}

TEST(Library, EachWorkloadPassesItsCheck) {
  expect_passes("gemv",
                "rows=37 cols=1001 format=q4_k batch=3 split=2 wide_share=0.2 wide_format=int8 group=24");
  expect_passes("gemm", "rows=137 cols=301 batch=19 format=int4 group=32");
  expect_passes("gemm", "rows=37 cols=51 batch=19 format=fp32 thread_tile=2");
  expect_passes("sparse24", "rows=37 cols=301 format=int4");
  expect_passes("spmv", "rows=137 cols=301 layout=gaps density=0.03 reorder=rcm");
  expect_passes("block_sparse", "rows=137 cols=301 block_size=0");
  expect_passes("attention", "context=77 heads=2 kv_heads=2 head_dim=48 format=int4 page=5");
  expect_passes("repack", "rows=37 cols=301");
  expect_passes("reduce", "elements=10003 block=96");
}

TEST(LibrarySlow, WgmmaTakesEveryFormatAndWidth) {
  for (const char* settings :
       {"format=fp16 batch=19 stages=1", "format=bf16 batch=500 gpu.sm.count=4",
        "format=int4 batch=70 group=32", "format=int4 batch=150 group=128 gpu.sm.count=2",
        "format=int8 batch=19 group=0", "format=fp8_e5m2 batch=3"})
    EXPECT_THAT(
        expect_passes("gemm", fmt::format("kernel=wgmma rows=137 cols=701 {}", settings), "h100").hazards,
        testing::IsEmpty());
  EXPECT_THAT(error_of<InputError>([] { run_builtin("gemm", "b200", "kernel=wgmma"); }),
              HasSubstr("compute capability 9.0"));
}

TEST(LibrarySlow, BlockScaledProductsNeedBlackwell) {
  expect_passes("gemm", "rows=137 cols=601 format=mxfp4 batch=5", "rtx5090");
  expect_passes("gemm", "rows=137 cols=601 format=nvfp4 batch=150", "rtx5090");
  EXPECT_THAT(error_of<InputError>([] { run_builtin("gemm", "rtx4090", "format=nvfp4"); }),
              HasSubstr("compute capability 12"));
}

TEST(LibrarySlow, PrefillAttentionTakesACacheAndAWindow) {
  expect_all_pass("prefill_attention", "heads=4 kv_heads=2 batch=2", "head_dim=80,256",
                  {"tokens=77 cached=50", "tokens=177 window=33", "tokens=1"});
}

TEST(LibrarySlow, TuringDoesWithoutAsynchronousCopies) {
  expect_passes("gemm", "rows=137 cols=301 batch=19 format=int4", "t4");
  expect_passes("prefill_attention", "tokens=70 heads=1 kv_heads=1", "t4");
  EXPECT_THAT(error_of<InputError>([] { run_builtin("sparse24", "t4", ""); }),
              HasSubstr("compute capability 8.0"));
}

class GemvSlow : public testing::TestWithParam<std::string> {};

TEST_P(GemvSlow, PassesItsCheckInEveryLayout) {
  const std::string common = "rows=13 cols=4999 format=" + GetParam();
  expect_passes("gemv", common + " zero_point=yes batch=2", "rtx4090");
  expect_passes("gemv", common + " layout=column group=32 scales=inline zero_point=yes pad=1 block=32");
  expect_passes("gemv", common + " layout=interleaved group=0 load=4 split=3");
  expect_passes("gemv", common + " layout=tiled tile_rows=6 group=96 scales=tensor align=48 pad=16");
}

INSTANTIATE_TEST_SUITE_P(Formats, GemvSlow, testing::ValuesIn(format_names()),
                         [](const auto& one) { return one.param; });

TEST(LibrarySlow, GemvTakesSixteenVectors) {
  expect_passes("gemv", "rows=13 cols=999 batch=16 group=8 scales=inline block=256");
}

TEST(LibrarySlow, GemmLadder) {
  expect_all_pass("gemm", "rows=137 cols=51 batch=35", "format=fp32,fp16",
                  {"kernel=naive", "kernel=shared", "kernel=registers thread_tile=4",
                   "kernel=registers thread_tile=3 rows=96", "kernel=registers rows=136"});
}

TEST(LibrarySlow, GemmOnTensorCores) {
  expect_all_pass(
      "gemm", "rows=137 cols=701", "format=fp16,fp8_e4m3,fp8_e5m2,int8,int4",
      {"batch=1 group=512 split=4", "batch=33 prepacked=no shared_layout=padded stages=1 group=32",
       "batch=131 prepacked=no stages=4 group=0 split=1", "batch=9 shared_layout=plain stages=2 group=64"});
  for (const char* gpu : {"rtx4090", "h100"})
    expect_passes("gemm", "rows=137 cols=701 batch=3 format=fp8_e4m3", gpu);
}

TEST(LibrarySlow, Sparse24) {
  expect_all_pass("sparse24", "rows=137 cols=701", "format=fp16,fp8_e4m3,fp8_e5m2,int8,int4",
                  {"batch=1 group=64", "batch=70 stages=2 group=0 shared_layout=padded"});
}

TEST(LibrarySlow, Spmv) {
  expect_all_pass("spmv", "rows=137 cols=1301", "layout=csr,csr_thread,ell,sliced_ell,bitmap,gaps",
                  {"density=0.5 index_bits=16", "format=int4 structure=skewed density=0.002 reorder=length",
                   "format=fp32 structure=shuffled density=0.01 reorder=rcm"});
  expect_all_pass("spmv", "rows=37 cols=301", "format=bf16,fp8_e4m3,fp8_e5m2,int8",
                  {"layout=csr", "layout=gaps", "layout=bitmap", "structure=uniform density=1e-9"});
}

TEST(LibrarySlow, BlockSparse) {
  expect_all_pass("block_sparse", "rows=137 cols=1301", "block_size=0,2,4,8,16,32",
                  {"format=fp32 patch=1", "format=int4 layout=diagonal density=0.3"});
  expect_all_pass("block_sparse", "rows=137 cols=301 block_size=0 block=128",
                  "format=fp16,bf16,fp8_e4m3,fp8_e5m2,int8", {""});
}

TEST(LibrarySlow, Attention) {
  expect_all_pass(
      "attention", "heads=4 kv_heads=2", "format=fp16,fp8_e4m3,fp8_e5m2,int8,int4",
      {"context=301 head_dim=80 chunk=100",
       "context=33 head_dim=256 scales=channel layout=token page=7 block_heads=1 order=spread batch=3"});
  expect_passes("attention", "context=1 head_dim=16 heads=3 kv_heads=1", "h100");
}

TEST(LibrarySlow, RepackAndReduce) {
  expect_all_pass("repack", "rows=137 cols=701 batch=3", "format=fp8_e4m3,fp8_e5m2,int8,int4",
                  {"to=fragments", "to=fp16 group=32"});
  expect_passes("repack", "rows=137 cols=701 batch=3 format=fp16");
  expect_all_pass("reduce", "elements=100003", "kernel=shuffle,halving,strided",
                  {"block=96", "block=1024 per_thread=1"});
}

TEST(Library, BitsPerWeightCountScalesIndicesAndPadding) {
  const auto bits = [](const std::string& workload, const std::string& settings) {
    return run_builtin(workload, "a40", "rows=128 cols=256 " + settings).figure("bits_per_weight");
  };
  EXPECT_EQ(bits("gemv", "format=int4"), 4 + 16.0 / 128);
  EXPECT_EQ(bits("gemv", "group=32 scales=inline align=32"), 8);
  EXPECT_EQ(bits("gemv", "format=q6_k"), 6.5625);
  EXPECT_EQ(bits("sparse24", "format=fp16"), 9);
  EXPECT_EQ(bits("block_sparse", "block_size=16 density=0.25"),
            (32 * (512 + 4) + 8 * 16) * 8.0 / (128 * 256));
}

TEST(Library, TheErrorIsAgainstTheUnquantizedUnprunedProduct) {
  const auto error = [](const std::string& workload, const std::string& settings) {
    return run_builtin(workload, "a40", "rows=512 cols=256 " + settings)
        .figure("relative_error")
        .value_or(-1);
  };
  EXPECT_NEAR(error("gemv", "format=fp16"), 0, 0.001);
  EXPECT_NEAR(error("gemv", "format=int4"), 0.12, 0.02);
  // Of four normal values, the two smaller have 13% of the energy.
  EXPECT_NEAR(error("sparse24", "format=fp16"), 0.36, 0.04);
  EXPECT_EQ(run_builtin("gemv", "a40", "rows=8 cols=256", {.check = false}).figure("relative_error"),
            std::nullopt);
}

TEST(Library, AParameterThatTheFormatDecidesIsReportedAsUsed) {
  const RunResult run = run_builtin("gemv", "a40", "rows=8 cols=256 format=q6_k group=64");
  EXPECT_EQ(run.parameters["group"], 256);
  EXPECT_EQ(run.parameters["load"], 2);
  EXPECT_THAT(run.warnings, Contains("group=64 is taken as 256: the format fixes it"));
  EXPECT_THAT(error_of<InputError>([] { run_builtin("gemv", "a40", "format=int3 group=8"); }),
              HasSubstr("int3 needs a multiple of 32"));
}

}  // namespace
}  // namespace memwarp::test
