#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

using testing::HasSubstr;

RunResult advised(const std::string& file, const FileLaunch& launch, const std::string& gpu,
                  const std::vector<Assignment>& settings = {}) {
  return run_plan({.workload = source_path("examples/" + file),
                   .launch = launch,
                   .gpus = {gpu},
                   .settings = settings},
                  {.advise = true}, 1)
      .front();
}

void expect_first(const RunResult& faulty, const RunResult& fixed, const std::string& kind,
                  const std::string& on_line) {
  ASSERT_FALSE(faulty.advice.empty());
  const Advice& advice = faulty.advice.front();
  EXPECT_EQ(advice.kind, kind);
  EXPECT_THAT(split(read_text_file(advice.path, 1 << 20), '\n').at(advice.line - 1), HasSubstr(on_line));
  std::cout << kind << ": predicted " << advice.gain_us << " us, the fixed kernel gains "
            << faulty.time_us - fixed.time_us << "\n";
  EXPECT_NEAR(advice.gain_us / (faulty.time_us - fixed.time_us), 1, 0.2);
  for (const Advice& left : fixed.advice) ADD_FAILURE() << "the fixed kernel gets advice: " << left.text;
}

const FileLaunch transposing{
    .grid = "64,64", .block = "32,8", .arguments = {"in=f32[4194304]", "out=f32[4194304]", "n=i32:2048"}};

class AdviceSlow : public testing::TestWithParam<std::string> {};

TEST_P(AdviceSlow, ANaiveTranspose) {
  expect_first(advised("course/naive_transpose.cu", transposing, GetParam()),
               advised("transpose.cu", transposing, GetParam(), {{"WIDTH", "33"}}), "uncoalesced",
               "out[x * n + y]");
}

TEST_P(AdviceSlow, AnUnpaddedTile) {
  const RunResult faulty = advised("transpose.cu", transposing, GetParam());
  expect_first(faulty, advised("transpose.cu", transposing, GetParam(), {{"WIDTH", "33"}}), "bank_conflict",
               "tile[threadIdx.x]");
  EXPECT_THAT(faulty.advice.at(0).text,
              testing::AllOf(HasSubstr("33 elements in place of 32"), HasSubstr("column ^ (row % 32)")));
}

TEST_P(AdviceSlow, AnArrayOfStructures) {
  const FileLaunch launch{.grid = "4096",
                          .block = "256",
                          .arguments = {"particles=f32[8388608]", "fields=f32[8388608]",
                                        "weights=f32[1048576]", "n=i32:1048576"}};
  expect_first(advised("course/particles.cu", launch, GetParam()),
               advised("course/solutions/particles.cu", launch, GetParam()), "uncoalesced",
               "particles[i * kFields + kMass]");
}

TEST(SpillAdviceSlow, ASpillingKernel) {
  const FileLaunch launch{.grid = "384", .block = "256", .arguments = {"data=f32[6291456]", "rounds=i32:16"}};
  const std::vector<Assignment> small{{"gpu.sm.count", "16"}};
  expect_first(advised("course/spill.cu", launch, "rtx4090", small),
               advised("course/spill.cu", launch, "rtx4090", {small[0], {"BLOCKS", "2"}}), "spill",
               "v[(i + 7) % kValues]");
}

INSTANTIATE_TEST_SUITE_P(Gpus, AdviceSlow, testing::Values("rtx4090", "a100", "h100"));

std::vector<std::string> kinds_for(const std::string& body, const std::string& grid, const std::string& block,
                                   const std::string& settings = "", const std::string& shared = "") {
  const RunResult run = run_cuda(
      "__global__ void k(float* data, int n) { const unsigned i = blockIdx.x * blockDim.x + threadIdx.x; " +
          body + " }",
      {.grid = grid, .block = block, .shared = shared, .arguments = {"data=f32[4194304]", "n=i32:64"}}, "a40",
      settings, {.advise = true});
  std::vector<std::string> kinds(run.advice.size());
  std::ranges::transform(run.advice, kinds.begin(), &Advice::kind);
  return kinds;
}

TEST(Advice, EachKindOfFaultIsFound) {
  using testing::Contains;
  EXPECT_THAT(kinds_for("data[i + 1] += 1;", "1024", "256"), Contains("misaligned"));
  EXPECT_THAT(kinds_for("if (i % 2) data[i] = 1;", "4096", "256", "gpu.l2.size=768KiB"),
              Contains("partial_write"));
  EXPECT_THAT(kinds_for("data[i] += 1;", "4096", "128", "", "60KiB"), Contains("low_occupancy"));
  EXPECT_THAT(kinds_for("float x = i; for (int j = 0; j < 64 * n; ++j) x = x * x + 1; data[i] = x;", "5",
                        "1024", "gpu.sm.count=4"),
              Contains("tail_wave"));
  EXPECT_THAT(kinds_for("if (data[i * 4 % (1 << 22)] > 1) *data = 1;", "12288", "256"),
              Contains("l2_thrashing"));
  EXPECT_THAT(kinds_for("atomicAdd(data, 1.0f);", "256", "256"), Contains("channel_imbalance"));
  EXPECT_THAT(kinds_for("float a[32]; for (int j = 0; j < 32; ++j) a[j] = i + j; for (int j = 0; j < n; ++j) "
                        "a[j * n % 31] += a[j % 32]; data[i] = a[n % 32];",
                        "256", "256"),
              Contains("local_memory"));
  EXPECT_EQ(run_builtin("gemm", "a40",
                        "format=fp32 rows=256 cols=256 batch=256 thread_tile=4 shared_load=4 gpu.sm.count=2",
                        {.advise = true})
                .advice.at(0)
                .kind,
            "mio_throttle");
}

TEST(Advice, AtomicsThatMeetAreTheBoundAndNoTailWave) {
  const RunResult run =
      run_cuda("__global__ void k(float* x, float* y) { atomicAdd(y, x[blockIdx.x * 256 + threadIdx.x]); }",
               {.grid = "600", .block = "256", .arguments = {"x=f32[153600]", "y=f32[1]"}}, "a40", "",
               {.advise = true});
  EXPECT_THAT(run.launches.at(0).bound.text, HasSubstr("one slice of L2"));
  ASSERT_EQ(run.advice.size(), 1);
  EXPECT_THAT(run.advice[0].text, HasSubstr("add up within each block first"));
}

TEST(Advice, PaddingIsInTheArraysOwnElements) {
  const RunResult run =
      run_cuda(R"(__global__ void k(float* x) {
        __shared__ float tile[32][32];
        for (int row = threadIdx.y; row < 32; row += 8) tile[row][threadIdx.x] = x[row * 32 + threadIdx.x];
        __syncthreads();
        float sum = 0;
        for (int col = 0; col < 32; ++col) sum += tile[threadIdx.x][col] * col;
        if (sum > 0) *x = sum; })",
               {.grid = "168", .block = "32,8", .arguments = {"x=f32[1024]"}}, "a40", "", {.advise = true});
  EXPECT_THAT(run.advice.at(0).text, HasSubstr("36 elements in place of 32"));
}

TEST(Advice, CleanKernelsGetNone) {
  for (const auto& [workload, settings] : {std::pair{"saxpy", "elements=1048576"},
                                           {"saxpy", "elements=1024"},
                                           {"copy", "elements=1048576"},
                                           {"transpose", "rows=1024 cols=1024"},
                                           {"reduce", "elements=4194304"}}) {
    for (const Advice& advice : run_builtin(workload, "rtx4090", settings, {.advise = true}).advice)
      ADD_FAILURE() << workload << ": " << advice.text;
  }
}

}  // namespace

}  // namespace memwarp::test
