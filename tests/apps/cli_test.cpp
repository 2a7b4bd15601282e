#include <nlohmann/json.hpp>

#include "common/text.hpp"
#include "kernels/user/npy.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

class Cli : public testing::Test {
 protected:
  Cli() { fs::copy_file(source_path("examples/scale.cu"), sandbox.path("scale.cu")); }

  Json json(const std::string& arguments) const { return sandbox.json(arguments); }

  void expect_exit(const std::string& arguments, int status, const std::string& message) const {
    const Outcome outcome = sandbox.memwarp(arguments);
    EXPECT_EQ(outcome.status, status) << arguments << "\n" << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr(message)) << arguments;
  }

  Sandbox sandbox;
  const std::string shape = "run scale.cu --grid 4 --block 256 ";
  const std::string scale = shape + "--arg 'in=f32[1024]:iota' --arg 'out=f32[1024]' --arg n=i32:1024 ";
};

TEST_F(Cli, TheJsonHasTheContractsFields) {
  const Json report = json(scale + "--gpu rtx4090,h100");
  EXPECT_EQ(report["schema"], 1);
  ASSERT_EQ(report["runs"].size(), 2);
  const Json& run = report["runs"][1];
  EXPECT_EQ(run["gpu"], "h100");
  EXPECT_EQ(run["check"], "none");
  const Json& launch = run["launches"][0];
  EXPECT_EQ(launch["kernel"], "scale");
  EXPECT_EQ(launch["sampled"], false);
  EXPECT_DOUBLE_EQ(launch["metrics"]["gpu__time_duration.sum"].get<double>(),
                   1000 * run["time_us"].get<double>());
  Json buffer = launch["buffers"][0];
  EXPECT_GT(buffer["energy_j"], 0);
  buffer.erase("energy_j");
  EXPECT_EQ(
      buffer,
      Json::parse(R"({"name": "in", "allocated_bytes": 4096, "logical_bytes": {"read": 4096, "write": 0},
      "physical_bytes": {"l1_l2": {"read": 4096, "write": 0}, "l2_dram": {"read": 4096, "write": 0}},
      "compression": {"requested": false, "granted": false}})"));
  const auto reads = [](const Json& line) { return line["metrics"]["dram__bytes_read.sum"] == 4096; };
  const auto line = std::find_if(launch["lines"].begin(), launch["lines"].end(), reads);
  ASSERT_NE(line, launch["lines"].end());
  EXPECT_EQ((*line)["file"], "scale.cu");
  EXPECT_THAT(split(sandbox.read("scale.cu"), '\n')[(*line)["line"].get<size_t>() - 1], HasSubstr("in[i]"));
}

TEST_F(Cli, TheTextReportFitsAScreen) {
  const Outcome outcome = sandbox.memwarp("run gemv --set rows=64");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("output check passed"), HasSubstr("bound by"),
                                 HasSubstr("L2 - DRAM"), HasSubstr("weights")));
  EXPECT_LE(split(outcome.out, '\n').size(), 25);
  EXPECT_EQ(outcome.err, "");
}

TEST_F(Cli, DumpsChecksAndReadsNpyFiles) {
  ASSERT_EQ(sandbox.memwarp(scale + "--dump out=out.npy --dump in=in.npy").status, 0);
  NpyReader reader(sandbox.path("out.npy"));
  std::vector<float> values(reader.shape().count());
  reader.read(reinterpret_cast<std::byte*>(values.data()));
  EXPECT_EQ(values.at(1023), 2046);
  const std::string from_file = shape + "--arg in=@in.npy --arg 'out=f32[1024]' --arg n=i32:1024 ";
  EXPECT_EQ(json(from_file + "--expect out=out.npy")["runs"][0]["check"], "passed");
  expect_exit(from_file + "--expect out=in.npy", 1, "element 1 is 2, not 1");
  sandbox.write("in.npy", sandbox.read("in.npy").substr(0, 500));
  expect_exit(from_file, 2, "in.npy: the file is truncated");
}

TEST_F(Cli, AnOffsetShiftsABuffer) {
  EXPECT_EQ(json(scale + "--offset in=4")["runs"][0]["launches"][0]["metrics"]
                                         ["l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"],
            32 * 5);
  expect_exit(scale + "--offset in=2", 3, "misaligned");
}

TEST_F(Cli, SweepsTheProductOfItsValues) {
  const std::string sweep =
      "sweep copy --set elements=4096 --vary stride=1,8 --vary gpu.l2.fetch_bytes=32,64 ";
  const Json runs = json(sweep + "--threads 2")["runs"];
  ASSERT_EQ(runs.size(), 4);
  EXPECT_EQ(runs[2]["parameters"]["stride"], 8);
  EXPECT_EQ(runs[2]["parameters"]["gpu.l2.fetch_bytes"], 32);
  EXPECT_EQ(runs, json(sweep + "--threads 1")["runs"]);
  EXPECT_EQ(runs, json(sweep + "--threads 8")["runs"]);
  const std::vector<std::string> rows = split(trim(sandbox.memwarp(sweep + "--csv -").out), '\n');
  ASSERT_EQ(rows.size(), 5);
  EXPECT_EQ(split(rows[0], ',').size(), split(rows[4], ',').size());
}

TEST_F(Cli, ANameThatLooksLikeAFormulaStaysTextInCsv) {
  EXPECT_THAT(split(sandbox.memwarp(scale + "--set 'gpu.name==1+1,\"x\"' --csv -").out, '\n')[1],
              StartsWith(R"("'=1+1,""x""",)"));
}

TEST_F(Cli, RequirementsDecideTheExitStatus) {
  expect_exit(scale + "--require 'dram__bytes_read.sum==4096' --require 'time_us<=1000'", 0, "");
  expect_exit(scale + "--require 'dram__bytes_read.sum<=1KiB'", 1, "gives 4096");
  expect_exit(scale + "--require 'dram__bytes_red.sum<=1'", 2, "did you mean 'dram__bytes_read.sum'");
}

TEST_F(Cli, OneTraceReplaysOnEveryGpuAndADamagedOneIsRefused) {
  ASSERT_EQ(sandbox.memwarp(scale + "--save-trace t").status, 0);
  const Json runs = json("replay t --gpu rtx4090,l40,rtx3090,a40,a100,h100,h200,gh200")["runs"];
  ASSERT_EQ(runs.size(), 8);
  for (const Json& run : runs) {
    EXPECT_EQ(run["launches"][0]["metrics"]["dram__bytes_read.sum"], 4096);
  }
  const std::string whole = sandbox.read("t");
  for (const size_t length : {size_t{0}, size_t{10}, whole.size() / 2, whole.size() - 1}) {
    sandbox.write("cut", whole.substr(0, length));
    expect_exit("replay cut", 2, "cut: the trace is truncated");
  }
  for (size_t at = 20; at < whole.size() - 8; at += 37) {
    sandbox.write("flipped", whole.substr(0, at) + static_cast<char>(~whole[at]) + whole.substr(at + 1));
    expect_exit("replay flipped", 2, "flipped: ");
  }
  expect_exit("replay scale.cu", 2, "not a Memwarp trace");
}

TEST_F(Cli, ATraceOfTensorCoresAndAsynchronousCopiesReplaysAlike) {
  const Json run = json("run gemm --set rows=128 --set cols=512 --save-trace t")["runs"][0];
  EXPECT_GT(run["launches"][0]["metrics"]["smsp__inst_executed_op_ldgsts.sum"], 0);
  EXPECT_EQ(json("replay t")["runs"][0]["launches"], run["launches"]);
}

TEST_F(Cli, ExecutingOnlyWhatAddressesNeedChangesNoFigure) {
  for (const std::string workload :
       {"gemm --set rows=137 --set cols=301", "gemv --set rows=64 --set format=nf4", "gemv --set rows=64",
        "sparse24 --set rows=37 --set cols=301", "reduce --set elements=10003",
        "attention --set context=77"}) {
    EXPECT_EQ(json("run --no-check --no-advice " + workload)["runs"][0]["launches"],
              json("run --no-advice " + workload)["runs"][0]["launches"])
        << workload;
  }
}

TEST_F(Cli, AFailedRunLeavesEarlierOutputsAlone) {
  sandbox.write("t", "earlier");
  expect_exit(shape + "--arg 'in=f32[8]' --arg 'out=f32[8]' --arg n=i32:9 --save-trace t --json r.json", 3,
              "past the end of buffer 'in'");
  EXPECT_EQ(sandbox.read("t"), "earlier");
  EXPECT_EQ(std::distance(fs::directory_iterator(sandbox.path("")), {}), 4);
}

TEST_F(Cli, BadInputExitsWithTwoAndSaysWhy) {
  const std::string buffers = "--arg 'in=f32[8]' --arg 'out=f32[8]' ";
  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "a command is missing"},
           {"rnu gemv", "did you mean 'run'"},
           {"run gemv --exakt", "did you mean '--exact'"},
           {"run gemw", "did you mean 'gemv'"},
           {"run gemv --gpu rtx409", "did you mean 'rtx4090'"},
           {"run gemv --set gruop=32", "did you mean 'group'"},
           {"run gemv --set group=33", "a multiple of 8"},
           {"run gemv --set format=int5", "must be one of"},
           {"run gemv --set gpu.l2.sze=1MiB", "did you mean 'l2.size'"},
           {"run gemv --set rows=16000000 --set cols=16000000", "does not fit"},
           {"run gemv --grid 4", "for a .cu or .ptx file"},
           {"run gemv --json missing/r.json", "missing/r.json"},
           {"run missing.cu --grid 1 --block 1", "missing.cu"},
           {"run scale.cu", "--grid is missing"},
           {shape + buffers, "takes 3 arguments (float* in, float* out, int n), but 2 were given"},
           {shape + buffers + "--arg n=i64:3000000000", "but the parameter (int) cannot hold that"},
           {shape + buffers + "--arg 'n=i32[1]'", "is a buffer, but the parameter (int) is a scalar"},
           {shape + "--arg in=u64:0 --arg 'out=f32[8]' --arg n=i32:1", "is a pointer"},
           {shape + buffers + "--arg n=i32:3000000000", "not a value of type i32"},
           {scale + "--block 2048", "impossible launch"},
           {scale + "--grid 0", "impossible launch"},
           {scale + "--shared 200KiB", "needs more shared memory"},
           {scale + "--dump output=o.npy", "did you mean 'out'"},
           {scale + "--json scale.cu", "named twice"},
       }) {
    expect_exit(arguments, 2, message);
  }
}

TEST_F(Cli, ListsWhatThereIs) {
  EXPECT_THAT(sandbox.memwarp("list").out,
              AllOf(HasSubstr("gh200"), HasSubstr("group=128"), HasSubstr("dram__bytes_read.sum")));
  EXPECT_THAT(sandbox.memwarp("list a100").out, testing::ContainsRegex("sm.count +108 +documented"));
  EXPECT_EQ(json("list")["gpus"].size(), 21);
}

using CliSlow = Cli;

TEST_F(CliSlow, PaddingCostsTrafficOnlyWhereItIsFetched) {
  const Json runs = json("study int4-layouts")["runs"];
  ASSERT_EQ(runs.size(), 12);
  for (size_t first = 0; first < runs.size(); first += 4) {
    const auto share = [&](size_t index, const char* pointer) {
      return runs[first + index][Json::json_pointer(pointer)].get<double>() /
             runs[first][Json::json_pointer(pointer)].get<double>();
    };
    constexpr const char* kTraffic = "/launches/0/metrics/dram__bytes_read.sum";
    EXPECT_EQ(runs[first + 1]["weight_bytes"], 30277632);
    EXPECT_NEAR(share(2, "/weight_bytes"), 0.5, 0.01);
    EXPECT_NEAR(share(3, "/weight_bytes"), 0.5, 0.01);
    EXPECT_NEAR(share(2, kTraffic), 0.5, 0.01);
    EXPECT_NEAR(share(3, kTraffic), share(1, kTraffic), 0.01);
    EXPECT_LT(share(3, "/time_us"), share(2, "/time_us"));
  }
}

}  // namespace
}  // namespace memwarp::test
