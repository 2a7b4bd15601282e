#include <fmt/format.h>
#include <string>

#include <gmock/gmock.h>
#include "sim/advice/users_line.hpp"
#include "tests/support/support.hpp"
#include "traces/ptx/compile/compiled_files.hpp"
#include "traces/ptx/compile/names.hpp"

namespace memwarp::test {
namespace {

using testing::HasSubstr;

TEST(KernelNames, ALongOneIsCutShortAndKeptApart) {
  EXPECT_EQ(ptx::readable_name("_ZN3own5scaleIfLi4EEEvPT_"), "own::scale<float, 4>");
  // The demangler takes the first, and refuses the second.
  for (const int shapes : {8, 80}) {
    std::string symbol = "_ZN7library6KernelI";
    for (int index = 0; index < shapes; ++index) symbol += fmt::format("N4gemm5ShapeILi{}EEE", 64 + index);
    const std::string name = ptx::readable_name(symbol + "fEEvv");
    EXPECT_THAT(name, testing::StartsWith("library::Kernel<Shape<64>, Shape<65>"));
    EXPECT_LE(name.size(), 135);
    EXPECT_NE(name, ptx::readable_name(symbol + "dEEvv"));
  }
}

TEST(KernelNames, AdviceForALibrarysKernelGoesToTheLineThatChoseIt) {
  const Sandbox sandbox;
  const std::string source =
      sandbox.write("own.cu", "// cub::DeviceScanKernel\nstd::vector<int> x;\ncub::DeviceScan::Sum(x);\n");
  ptx::note_compiled(fs::path(source));
  Advice advice{.kernel = "cub::DeviceScanKernel<int>", .path = "/x/include/cccl/cub/scan.cuh", .line = 70};
  point_at_users_line(advice, source);
  EXPECT_EQ(std::pair(advice.path, advice.line), std::pair(source, 3U));
  EXPECT_THAT(advice.text, HasSubstr("scan.cuh:70"));
}

TEST(LaunchFlags, SizesAreExpressionsAndScalarsCanBeVaried) {
  const Sandbox sandbox;
  const std::string launch = fmt::format("'{}' --block 64 --grid 'ceil_div(n, block)' --shared 'block * 4' ",
                                         source_path("examples/scale.cu").string());
  const auto runs = sandbox.json(
      "sweep " + launch +
      "--arg 'in=f32[n]' --arg 'out=f32[grid * block]' --arg 'n=i32:1<<4' --vary n=100,200")["runs"];
  EXPECT_EQ(runs[1]["parameters"]["n"], 200);
  EXPECT_EQ(runs[1]["launches"][0]["buffers"][0]["allocated_bytes"], 800);
  EXPECT_EQ(runs[1]["launches"][0]["buffers"][1]["allocated_bytes"], 1024);
  EXPECT_EQ(runs[0]["launches"][0]["metrics"]["launch__shared_mem_per_block_dynamic"], 256);
  for (const auto& [n, cause] : {std::pair{"i32:grid", "depends on itself"},
                                 {"f32:1.5", "not a whole number"},
                                 {"i32:m", "'m' is no macro"}})
    EXPECT_THAT(
        sandbox.memwarp(fmt::format("run {} --arg 'in=f32[n]' --arg 'out=f32[n]' --arg n={}", launch, n)).err,
        HasSubstr(cause));
}

TEST(ReadyMadePtx, RunsWithNoToolkitAndSaysWhatIsEstimated) {
  const Sandbox sandbox;
  sandbox.write("k.ptx", R"(.version 7.0
.target sm_80
.address_size 64
.visible .entry count(.param .u64 out) {
  .reg .b32 %t;
  .reg .b64 %a, %b;
  .shared .align 4 .b8 tile[256];
  ld.param.u64 %a, [out];
  mov.u32 %t, %tid.x;
  st.shared.u32 [tile], 1;
  mul.wide.u32 %b, %t, 4;
  add.s64 %a, %a, %b;
  st.global.u32 [%a], %t;
  ret;
})");
  const std::string bare = "MEMWARP_CUDA_HOME=$PWD memwarp run --grid 1 --block 32 --arg 'out=u32[32]' ";
  const Outcome outcome = sandbox.shell(bare + "k.ptx --json -");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("registers and instructions are estimated"));
  const auto metrics = nlohmann::json::parse(outcome.out)["runs"][0]["launches"][0]["metrics"];
  EXPECT_EQ(metrics["l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"], 4);
  EXPECT_EQ(metrics["launch__shared_mem_per_block_static"], 256);
  EXPECT_THAT(metrics["launch__registers_per_thread"].get<int>(),
              testing::AllOf(testing::Gt(4), testing::Le(24)));
  sandbox.write("k.cu", "__global__ void k(unsigned* out) {}");
  EXPECT_THAT(sandbox.shell(bare + "k.cu").err, HasSubstr("no CUDA toolkit found"));
}

TEST(NoHostCompiler, AKernelRunsOrGetsItsOwnError) {
  const Sandbox sandbox;
  const std::string run = "PATH=/nowhere \"$(command -v memwarp)\" run k.cu --grid 1 --block 1";
  sandbox.write("k.cu", "__global__ void k() { nonsense; }");
  EXPECT_THAT(sandbox.shell(run).err,
              testing::AllOf(HasSubstr("\"nonsense\" is undefined"), HasSubstr("need g++")));
  sandbox.write("k.cu", "__global__ void k() {}");
  EXPECT_EQ(sandbox.shell(run).status, 0);
}

TEST(FrameworksSlow, CubsOwnKernelAndLinesAreNotTheUsers) {
  const Sandbox sandbox;
  sandbox.write("sum.cu", R"(#include <cub/block/block_reduce.cuh>
#include <cub/util_device.cuh>
__global__ void sum(const float* in, float* out) {
  const float total = cub::BlockReduce<float, 64>().Sum(in[threadIdx.x]);
  if (threadIdx.x == 0) *out = total;
})");
  const auto launch = sandbox.json(
      "run sum.cu --grid 1 --block 64 --arg 'in=f32[64]' --arg 'out=f32[1]'")["runs"][0]["launches"][0];
  EXPECT_EQ(launch["kernel"], "sum");
  for (const auto& line : launch["lines"]) EXPECT_EQ(line["file"], "sum.cu");
}

TEST(FrameworksSlow, AnExtensionFindsTheHeadersOfThePythonsPyTorch) {
  const Sandbox sandbox;
  fs::create_directories(sandbox.path("site/torch/include/torch/csrc/api/include/torch"));
  sandbox.write("site/torch/__init__.py", "raise SystemExit('too slow to import')");
  sandbox.write("site/torch/include/torch/csrc/api/include/torch/extension.h",
                "constexpr int kFromTorch = 1;");
  sandbox.write("own.h", "#include <torch/extension.h>\n");
  sandbox.write("ext.cu",
                "#include \"own.h\"\n__global__ void TORCH_EXTENSION_NAME(int* x) { *x = kFromTorch; }");
  const std::string run = " memwarp run ext.cu --grid 1 --block 1 --arg 'x=i32[1]'";
  EXPECT_THAT(sandbox.shell("MEMWARP_PYTHON=/bin/false" + run).err, HasSubstr("has no PyTorch"));
  EXPECT_THAT(sandbox.shell("PYTHONPATH=site" + run).out, HasSubstr("kernel extension"));
}

TEST(ExecSlow, GraphsRunWithEitherKindOfDefaultStream) {
  const std::string exec = fmt::format("exec '{}' ", source_path("tests/programs/graphs.cu").string());
  for (const char* flags : {"", "-D CUDA_API_PER_THREAD_DEFAULT_STREAM"}) {
    const Outcome outcome = Sandbox().memwarp(exec + flags);
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("branches are timed one after another"));
  }
}

TEST(ExecSlow, KernelsAllocateAndFreeWithNoFalseRace) {
  const Outcome outcome =
      Sandbox().memwarp(fmt::format("exec '{}'", source_path("tests/programs/heap.cu").string()));
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, testing::StartsWith("all as on a GPU"));
}

}  // namespace
}  // namespace memwarp::test
