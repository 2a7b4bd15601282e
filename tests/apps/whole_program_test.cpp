#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <map>
#include <sstream>
#include <string>
#include "tests/support/support.hpp"
#include "traces/device_memory.hpp"

namespace memwarp::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string exec_program(const std::string& name) {
  return fmt::format("exec '{}' --threads 1 ", source_path("tests/programs/" + name).string());
}

nlohmann::json saved_run(const Sandbox& sandbox) {
  return nlohmann::json::parse(sandbox.read("r.json"))["runs"][0];
}

/// Of the largest process of a command that must succeed, and whose compiling has been done.
int64_t peak_megabytes(const Sandbox& sandbox, const std::string& arguments) {
  const pid_t child = fork();
  if (child == 0) _exit(sandbox.memwarp(arguments).status);
  int status = 0;
  rusage usage{};
  wait4(child, &status, 0, &usage);
  EXPECT_EQ(status, 0) << arguments;
  return usage.ru_maxrss / 1000;
}

TEST(ExecSlow, WrongAndRareCallsGetCudasAnswers) {
  const Outcome outcome = Sandbox().memwarp(exec_program("answers.cu") + "--gpu h100 --no-hazards");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, testing::StartsWith("all as on a GPU\n"));
}

TEST(ExecSlow, HostAndManagedMemoryCrossTheLink) {
  const Sandbox sandbox;
  const Outcome outcome =
      sandbox.memwarp(exec_program("host_memory.cu") + "--set gpu.host_link_gb_per_s=10 --json r.json");
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  std::map<std::string, double> times;
  std::istringstream lines(outcome.out);
  for (std::string name; lines >> name;) lines >> times[name];
  const double crossing_us = (1 << 20) / 10e3;
  const double kernel_us = times.at("device");
  // Each of a hundred reads takes 750 ns longer.
  EXPECT_NEAR(times.at("pinned_chase") - times.at("device_chase"), 75, 10);
  for (const auto& [name, crossings] : std::map<std::string, double>{{"pinned_read", 1},
                                                                     {"pinned_write", 1},
                                                                     {"both_ways", 1},
                                                                     {"untouched", 0},
                                                                     {"first_half", 0.5},
                                                                     {"second_half", 0.5},
                                                                     {"resident", 0},
                                                                     {"prefetched", 0},
                                                                     {"duplicated", 1},
                                                                     {"still_duplicated", 0},
                                                                     {"kept_on_host", 1}}) {
    EXPECT_GT(times.at(name), crossings * crossing_us) << name;
    EXPECT_LT(times.at(name), crossings * crossing_us + 1.1 * kernel_us) << name;
  }
  for (const auto& [name, crossings] : std::map<std::string, double>{{"back", 1},
                                                                     {"one_piece", 1 / 16.0},
                                                                     {"prefetch_to_host", 15 / 16.0},
                                                                     {"prefetch", 1},
                                                                     {"read_duplicate", 0}})
    EXPECT_NEAR(times.at(name), crossings * crossing_us, 0.01) << name;

  const nlohmann::json run = saved_run(sandbox);
  const nlohmann::json& device = run["launches"][0];
  const nlohmann::json& pinned = run["launches"][1];
  const double time_us = pinned["time_us"];
  EXPECT_EQ(pinned["bound"]["kind"], "host_link");
  EXPECT_NEAR(time_us - device["time_us"].get<double>(), times["pinned_read"] - kernel_us, 0.01);
  EXPECT_DOUBLE_EQ(pinned["metrics"]["gpu__time_duration.sum"], 1000 * time_us);
  const double slowdown = time_us / device["time_us"].get<double>();
  const auto ratio = [&](const char* name) {
    return pinned["metrics"][name].get<double>() / device["metrics"][name].get<double>();
  };
  EXPECT_NEAR(ratio("sm__cycles_elapsed.max"), slowdown, slowdown / 100);
  EXPECT_NEAR(ratio("sm__issue_active.avg.pct_of_peak_sustained_elapsed") * slowdown, 1, 0.01);
  EXPECT_EQ(ratio("dram__bytes_read.sum"), 0);
  EXPECT_EQ(pinned["physical_bytes"]["l2_dram"]["read"], 0);
  for (const nlohmann::json& line : pinned["lines"]) EXPECT_EQ(line["metrics"]["dram__bytes_read.sum"], 0);
  EXPECT_EQ(run["launches"][2]["dirty_bytes_left_in_l2"], 0);
  EXPECT_EQ(run["host_link_bytes"], (8 << 20) + 100 * 32);
}

TEST(ExecSlow, HoweverAProgramEndsItsLaunchesSoFarAreReported) {
  const Sandbox sandbox;
  for (const auto& [habit, status, text] : {std::tuple{"abort", 1, "ended by signal 6"},
                                            {"_exit", 0, ""},
                                            {"kill", 1, "ended by signal 9"},
                                            {"peek", 1, "host code touched the GPU's memory"},
                                            {"throw", 3, "out of bounds"}}) {
    const Outcome outcome = sandbox.memwarp(exec_program("habits.cu") + "--json r.json -- " + habit);
    EXPECT_EQ(outcome.status, status) << habit;
    EXPECT_THAT(outcome.err, HasSubstr(text));
    EXPECT_EQ(saved_run(sandbox)["launches"].size(), 2) << habit;
  }
  sandbox.shell("memwarp " + exec_program("habits.cu") + "--json r.json -- chatter 2>&1 | head -1");
  EXPECT_EQ(saved_run(sandbox)["launches"].size(), 3);
  EXPECT_EQ(saved_run(sandbox)["check"], "none");
}

TEST(ExecSlow, AChoiceOrRequirementThatMissesLaunchesDoesNotPass) {
  const Sandbox sandbox;
  for (const auto& [flags, status, text] :
       {std::tuple{"--kernel fil_l --require 'time_us<=100'", 2, "did you mean 'fill'"},
        {"--kernel other", 2, "no kernel that"},
        {"--launches 3", 2, "none of the 3 launches"},
        {"--launches 2..3", 0, "past the last launch"},
        {"--require 'time_us<=100' -- refused", 2, "could not start"},
        {"--require 'time_us<=1e9' --no-advice -- endless", 2, "only the first 10,000"},
        {"--kernel fill --require 'time_us<=100'", 0, ""}}) {
    const Outcome outcome = sandbox.memwarp(exec_program("habits.cu") + flags);
    EXPECT_EQ(outcome.status, status) << flags;
    EXPECT_THAT(outcome.err, HasSubstr(text));
  }
}

TEST(ExecSlow, ResultsThatFindNoRoomGiveThatCauseAlone) {
  const Sandbox sandbox;
  sandbox.write("full.cu", R"(
    #include <csignal>
    #include <sys/resource.h>
    __global__ void nothing() {}
    int main() {
      cudaFuncAttributes facts;
      cudaFuncGetAttributes(&facts, nothing);
      const rlimit room{1000, 1000};
      signal(SIGXFSZ, SIG_IGN), setrlimit(RLIMIT_FSIZE, &room);
      nothing<<<1, 1>>>();
    })");
  const Outcome outcome = sandbox.memwarp("exec full.cu");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err,
              testing::AllOf(HasSubstr("cannot be written: File too large"), Not(HasSubstr("cudart"))));
}

TEST(ExecSlow, TheProgramEndsWithExec) {
  const Outcome outcome =
      Sandbox().shell(fmt::format("mkfifo pipe; TMPDIR=$PWD memwarp {}-- wait > pipe & {{ read program; kill "
                                  "-KILL $!; timeout 30 cat; }} < pipe",
                                  exec_program("habits.cu")));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST(ExecSlow, AnEqualCallThatMakesAnotherTraceIsTimedAgain) {
  const nlohmann::json launches =
      Sandbox().json(exec_program("changed_map.cu") + "--gpu h100")["runs"][0]["launches"];
  EXPECT_EQ(launches[0]["logical_bytes"]["write"], 4 * 128);
  EXPECT_EQ(launches[1]["logical_bytes"]["write"], 32 * 128);
}

TEST(ExecSlow, MemoryGrowsWithLaunchesPlusBuffers) {
  const Sandbox sandbox;
  EXPECT_EQ(sandbox.memwarp(exec_program("habits.cu") + "-- churn").status, 0);
  const int64_t few = peak_megabytes(sandbox, exec_program("habits.cu"));
  EXPECT_LT(peak_megabytes(sandbox, exec_program("habits.cu") + "-- hoard"), few + 100);

  sandbox.write("inc.cu", "extern \"C\" __global__ void k(float* p) { p[threadIdx.x * 32] += 1; }");
  std::string workload = "source: inc.cu\nbuffers: {p: \"f32[1024]\"}\nlaunches:\n";
  for (int launch = 0; launch < 200; ++launch)
    workload += fmt::format("  - {{grid: 1, block: {}, arguments: [p]}}\n", launch == 100 ? 32 : 1);
  sandbox.write("many.yaml", workload);
  EXPECT_THAT(sandbox.memwarp("run many.yaml").out, HasSubstr("uncoalesced"));
  EXPECT_LT(peak_megabytes(sandbox, "run many.yaml --threads 1"),
            peak_megabytes(sandbox, "run many.yaml --threads 1 --no-advice") + 50);
}

TEST(ProgramMemory, AddressesComeRoundAgainAndPassOverLiveBuffers) {
  DeviceMemory memory(uint64_t{1} << 40, true);
  std::byte unused{};
  const auto take = [&] {
    return memory.borrow("b", {&unused, uint64_t{1} << 43}, MemoryKind::kDevice).address;
  };
  const uint64_t kept = take();
  const uint64_t second = take();
  memory.release(second);
  for (int round = 0; round < 3; ++round) EXPECT_TRUE(memory.release(take()));
  EXPECT_EQ(take(), second);
  EXPECT_EQ(memory.overlapping(kept + 5)->address, kept);
  EXPECT_EQ(memory.overlapping(second - 8, 8), nullptr);
}

}  // namespace
}  // namespace memwarp::test
