#include <string>

#include <gmock/gmock.h>
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

using testing::HasSubstr;

TEST(Trust, ARangeWidensAsTheGpuIsLessKnown) {
  const Sandbox sandbox;
  const auto width = [&](const std::string& flags, const char* basis) {
    const auto run = sandbox.json("run copy --set elements=64 " + flags)["runs"][0];
    EXPECT_EQ(run["time_range"]["basis"], basis) << flags;
    EXPECT_LT(run["time_range"]["low_us"], run["time_us"]);
    return run["time_range"]["high_us"].get<double>() / run["time_us"].get<double>();
  };
  const double measured = width("--gpu h100", "measured");
  EXPECT_GT(measured, 1);
  EXPECT_EQ(width("--gpu h100 --set gpu.sm.count=132", "measured"), measured);
  EXPECT_GT(width("--gpu h100 --set gpu.sm.count=120", "changed"), measured);
  EXPECT_GT(width("--gpu " + sandbox.write("g.yaml", "{base: a40, name: h100}"), "changed"), measured);
  const double same_chip = width("--gpu h200", "inherited");
  EXPECT_GT(same_chip, measured);
  EXPECT_GT(width("--gpu rtx4090", "inherited"), same_chip);
}

TEST(Trust, EveryReportHasTheRange) {
  const Sandbox sandbox;
  const std::string copy = "copy --gpu h100 --set elements=64 ";
  sandbox.memwarp("run " + copy + "--json r.json --csv r.csv --save-trace r.trace");
  EXPECT_THAT(sandbox.read("r.csv"),
              testing::AllOf(HasSubstr(",time_range.low_us,"), HasSubstr(",measured\n")));
  for (const std::string& command :
       {"run " + copy, "sweep " + copy + "--vary block=32,64", "tune " + copy + "--vary block=32,64",
        std::string("replay r.trace --gpu h100"), std::string("diff r.json r.json")}) {
    EXPECT_THAT(sandbox.memwarp(command).out, testing::AllOf(testing::ContainsRegex("[0-9] to [0-9.]+ us"),
                                                             HasSubstr("measured on the h100")))
        << command;
  }
}

TEST(Trust, SweepAndDiffCallATieATie) {
  const Sandbox sandbox;
  const std::string command = "sweep copy --set elements=64 --vary gpu.launch.overhead_ns=10000,10100,30000";
  nlohmann::json report = sandbox.json(command);
  const auto compared = [&](size_t point, const char* field) {
    return report["runs"][point]["comparison"].value(field, false);
  };
  EXPECT_TRUE(compared(1, "tie") && compared(0, "tie_for_fastest") && compared(1, "tie_for_fastest"));
  EXPECT_FALSE(compared(0, "tie") || compared(2, "tie") || compared(2, "tie_for_fastest"));
  EXPECT_THAT(sandbox.memwarp(command).out,
              testing::AllOf(HasSubstr("=0.99x"), HasSubstr("A tie for the fastest")));

  report = sandbox.json("run copy --set elements=64");
  report["runs"][0]["time_us"] = 100;
  report["runs"][0]["time_range"]["tie_share"] = 0.07;
  sandbox.write("a.json", report.dump());
  for (const auto& [time_us, is_tie] : {std::pair{106, true}, {108, false}}) {
    report["runs"][0]["time_us"] = time_us;
    sandbox.write("b.json", report.dump());
    EXPECT_EQ(sandbox.json("diff a.json b.json")["differences"][0]["tie"], is_tie);
    const Outcome outcome = sandbox.memwarp("diff a.json b.json --max-slowdown 5%");
    EXPECT_EQ(outcome.out.find("A tie: within 7%") != std::string::npos, is_tie);
    EXPECT_EQ(outcome.status, 1);
  }
}

TEST(Trust, ACounterThatHardwareInflatesIsExplained) {
  const Sandbox sandbox;
  const auto against = [&](const std::string& conflicts) {
    sandbox.write(
        "p.csv",
        "ID,Kernel Name,l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum\n0,copy," + conflicts);
    return sandbox.memwarp("run copy --set elements=64 --against p.csv --json r.json").out;
  };
  EXPECT_THAT(against("0"), testing::Not(HasSubstr("arbitration")));
  EXPECT_THAT(against("2484"), HasSubstr("arbitration"));
  EXPECT_THAT(sandbox.read("r.json"), HasSubstr("arbitration"));
}

TEST(Trust, WritesThatStayUncompressedAndUnmeasuredTensorCoresAreExplained) {
  const Sandbox sandbox;
  const std::string saxpy = "run saxpy --set elements=4096 --set data=zeros --compressible all --gpu ";
  EXPECT_THAT(sandbox.memwarp(saxpy + "a100").err, HasSubstr("compresses only copies from the host"));
  EXPECT_EQ(sandbox.memwarp(saxpy + "h100").err, "");
  const auto account = [&](const std::string& gpu) -> std::string {
    return sandbox
        .json("run gemm --no-advice --set rows=128 --set cols=128 --set batch=16 --set kernel=tensor --gpu " +
              gpu)["runs"][0]["time_range"]["caveats"]
        .dump();
  };
  EXPECT_THAT(account("a100"), HasSubstr("never compared with hardware"));
  EXPECT_THAT(account("h100"), testing::Not(HasSubstr("never compared")));
}

}  // namespace
}  // namespace memwarp::test
