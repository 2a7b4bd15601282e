#include <string>

#include "common/error.hpp"
#include "sim/study/results_file.hpp"
#include "sim/study/sweep.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"
#include "traces/ptx/execute/round_steps.hpp"

namespace memwarp::test {
namespace {

/// The report, the dumped buffer, or the fault. Enough blocks, with enough work each, for several rounds of
/// threads.
std::string outcome(const std::string& ending, int threads) {
  const Sandbox sandbox;
  const std::string source =
      "__global__ void k(const float* in, float* out) { const int i = blockIdx.x * 32 + threadIdx.x; float x "
      "= in[i];"
      "for (int n = 0; n < " +
      std::to_string(ptx::kRoundSteps / 87) + "; ++n) x = x * 0.999f + 0.01f; " + ending + " }";
  try {
    const RunResult run = run_cuda(source,
                                   {.grid = "400",
                                    .block = "32",
                                    .arguments = {"in=f32[12800]:random", "out=f32[12800]"},
                                    .dumps = {"out=" + sandbox.path("out.npy").string()}},
                                   "rtx4090", "gpu.sm.count=2", {.threads = threads});
    return to_json(run)["launches"][0]["metrics"].dump() + sandbox.read("out.npy");
  } catch (const KernelFault& fault) {
    return std::string(fault.what()).substr(std::string(fault.what()).find("kernel"));
  }
}

TEST(Threads, ChangeNothingEvenWhereBlocksRaceOrFault) {
  for (const char* ending :
       {"out[i] = x;", "out[threadIdx.x] = x;", "atomicAdd(out + i % 5, x);", "out[i] = atomicAdd(out, x);",
        "out[i] = x + (blockIdx.x > 250 ? out[i - 32] : 0);", "out[blockIdx.x > 300 ? -i : i] = x;"})
    EXPECT_TRUE(outcome(ending, 1) == outcome(ending, 3)) << ending;
}

TEST(Threads, ChangeNothingInABuiltInWorkload) {
  for (const std::string& settings :
       {fmt::format("rows=512 cols={}", ptx::kRoundSteps / 64),
        fmt::format("rows=2048 cols={} split=2 gpu.sm.count=4", ptx::kRoundSteps / 128)}) {
    const auto report = [&](int threads) {
      return to_json(
          run_builtin("gemv", "a100", settings, {.warm = true, .threads = threads, .advise = true}));
    };
    EXPECT_EQ(report(1), report(3)) << settings;
  }
}

TEST(Threads, ChangeNothingInTiming) {
  for (const auto& [workload, gpu, settings] : {
           std::tuple{"saxpy", "h100", "elements=1000000 gpu.l2.size=5MiB"},
           {"saxpy", "rtx4090", "elements=3000000 gpu.sm.count=16 gpu.crossbar.gpcs=4 gpu.l2.size=3MiB"},
           {"copy", "h100",
            "elements=100000 stride=3 gpu.l2.partitions=4 gpu.l2.size=1280KiB gpu.l3.size=32MiB "
            "gpu.l2.prefetcher=next_line gpu.l2.replacement=random"},
           {"gemm", "a100", "rows=512 cols=512 batch=128"},
       }) {
    const auto report = [&, name = workload, on = gpu, with = settings](int threads) {
      return to_json(run_builtin(name, on, with, {.check = false, .threads = threads, .with_detail = true}));
    };
    const auto alone = report(1);
    EXPECT_EQ(alone, report(2)) << settings;
    EXPECT_EQ(alone, report(4)) << settings;
  }
}

TEST(Threads, ChangeNothingInASweep) {
  Plan plan{.workload = "saxpy", .gpus = {"a40", "h100"}};
  plan.vary("elements=1000..8000:1000");
  const auto report = [&](int threads) {
    const Journal journal(plan, {}, {});
    journal.discard();
    const Results results{
        run_sweep(plan, {}, threads, {}, journal, [](size_t) { ADD_FAILURE() << "it resumed"; })};
    journal.discard();
    EXPECT_EQ(results.runs.size(), 16);
    return to_json(results);
  };
  EXPECT_EQ(report(1), report(4));
}

}  // namespace

}  // namespace memwarp::test
