#include <fmt/format.h>
#include <string>
#include <vector>
#include "tests/support/support.hpp"
#include "traces/ptx/compile/toolkit.hpp"

namespace memwarp::test {
namespace {

using testing::HasSubstr;

std::string exec(const std::string& name) { return "exec '" + source_path(name).string() + "' "; }

TEST(Exec, AProgramPrintsItsOwnResultsAndItsEventsGiveSimulatedTime) {
  const Sandbox sandbox;
  const Outcome outcome = sandbox.memwarp(exec("examples/program.cu") + "--json report.json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  ASSERT_THAT(outcome.out, testing::StartsWith("3 squared is 9, in "));
  const auto launch = nlohmann::json::parse(sandbox.read("report.json"))["runs"][0]["launches"][0];
  EXPECT_EQ(launch["metrics"]["dram__bytes_read.sum"], 4 << 20);
  EXPECT_NEAR(1000 * std::stod(outcome.out.substr(19)), launch["time_us"].get<double>() + 1, 1);
}

TEST(Exec, TheRuntimeAnswersAsCudaDoes) {
  const Sandbox sandbox;
  const std::string command = exec("tests/programs/runtime.cu");
  const Outcome outcome = sandbox.memwarp(command + "--set gpu.sm.count=10");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out,
              testing::StartsWith("10 SMs, 6 blocks each\nfrom the GPU  2.50 -7|\ncudaSuccess\n"));

  const auto dram_bytes = [&](const std::string& flags) {
    const nlohmann::json report = sandbox.json(command + flags);
    std::vector<double> bytes;
    for (const auto& launch : report["runs"][0]["launches"])
      bytes.push_back(launch["metrics"]["dram__bytes_read.sum"]);
    return bytes;
  };
  EXPECT_THAT(dram_bytes("--kernel add --launches 0,2"),
              testing::ElementsAre(testing::Gt(0), testing::Gt(0)));
  EXPECT_THAT(dram_bytes("--kernel add --cache warm"), testing::ElementsAre(testing::Gt(0), 0, 0));

  for (const auto& [argument, status, text] : {std::tuple{"0", 3, "cudaErrorAssert"},
                                               {"9", 3, "cudaErrorIllegalAddress\nthe fault stays"},
                                               {"name", 3, "cudaErrorIllegalAddress"},
                                               {"--status", 1, "exited with status 5"}}) {
    const Outcome failure = sandbox.memwarp(command + "-- " + argument);
    EXPECT_EQ(failure.status, status);
    EXPECT_THAT(failure.out + failure.err, HasSubstr(text));
  }
}

TEST(ExecSlow, LibrariesAndHoppersMemoryPathGiveTheRightAnswers) {
  for (const std::string& command : {exec("tests/programs/libraries.cu") + "--gpu rtx4090,h100",
                                     exec("tests/programs/hopper.cu") + "--gpu h100"}) {
    const Outcome outcome = Sandbox().memwarp(command);
    EXPECT_EQ(outcome.status, 0) << outcome.out.substr(0, 200) << outcome.err;
  }
}

TEST(ExecSlow, ABranchOnAProductIsFollowedWithNoOutputToCheck) {
  const auto report = Sandbox().json(fmt::format(
      "run '{}' --kernel branch_on_product --gpu h100 --grid 1 --block 128 --arg 'out=i32[128]' --no-check",
      source_path("tests/programs/product.cu").string()));
  EXPECT_EQ(report["runs"][0]["launches"][0]["metrics"]["l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"],
            16);
}

TEST(ExecSlow, ABuiltProgramRunsOrGetsItsRemedy) {
  const Sandbox sandbox;
  sandbox.write(
      "blas.cu",
      "extern \"C\" int cublasCreate_v2(void**); int main() { void* handle; cublasCreate_v2(&handle); }");
  EXPECT_THAT(sandbox.memwarp("exec blas.cu").err, HasSubstr("a kernel of your own"));
  const fs::path& nvcc = ptx::find_toolkit().nvcc;
  const auto built_with = [&](const std::string& flags, const std::string& program = "examples/program.cu",
                              const std::string& options = "") {
    return sandbox.shell(
        fmt::format("ln -sf '{}/lib/memwarp/libcudart.so.13' libcudart.so && '{}' -L. -L'{}' -cudadevrt none "
                    "{} '{}' -o built && memwarp exec {} -- ./built",
                    MEMWARP_BUILD_DIR, nvcc.string(), (nvcc.parent_path() / "../lib").string(), flags,
                    source_path(program).string(), options));
  };
  for (const char* mode : {"none", "speed", "size"})
    EXPECT_THAT(built_with(std::string("-cudart shared -Xfatbin -compress-all --compress-mode=") + mode).out,
                HasSubstr("is 9"))
        << mode;
  sandbox.write("own.yaml", "base: a100\n");
  sandbox.write("twice.sh", "#!/bin/sh\nhere=$PWD; cd /; $here/built; $here/built\n");
  fs::permissions(sandbox.path("twice.sh"), fs::perms::owner_all);
  EXPECT_EQ(sandbox.json("exec ./twice.sh --gpu own.yaml")["runs"].size(), 2);
  EXPECT_THAT(sandbox.memwarp("exec -D N=1 -- ./built").err, HasSubstr("only to a .cu file"));
  // It holds compute_90 too, and checks that it runs compute_90a.
  EXPECT_THAT(built_with("-cudart shared -arch=sm_90a", "tests/programs/answers.cu", "--gpu h100").out,
              HasSubstr("all as on a GPU"));
  EXPECT_THAT(built_with("-cudart shared --default-stream per-thread").out, HasSubstr("is 9"));
  EXPECT_THAT(built_with("").err, HasSubstr("-cudart shared"));
  EXPECT_THAT(built_with("-cudart shared -gencode arch=compute_89,code=sm_89").err, HasSubstr("no PTX"));
}

}  // namespace

}  // namespace memwarp::test
