#include <fmt/format.h>
#include <algorithm>
#include <set>
#include <string>

#include <gmock/gmock.h>
#include "common/error.hpp"
#include "common/text.hpp"
#include "sim/study/axis.hpp"
#include "sim/study/identity.hpp"
#include "sim/study/plan_paths.hpp"
#include "sim/study/sweep.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Axis, ExpandsRanges) {
  EXPECT_THAT(expand_axis("0..48:16,7", 99), ElementsAre("0", "16", "32", "48", "7"));
  EXPECT_THAT(expand_axis("32..200:x2", 99), ElementsAre("32", "64", "128"));
  EXPECT_THAT(expand_axis("0.1..0.3:0.1", 99), ElementsAre("0.1", "0.2", "0.3"));
  EXPECT_THAT(expand_axis("512KiB..2MiB:x2,../a.npy", 99), ElementsAre("512KiB", "1MiB", "2MiB", "../a.npy"));
  for (const char* bad : {"1..", "4..1", "1..4:0", "0..4:x2", "1..4:x1", "1..1e18"})
    EXPECT_THROW(expand_axis(bad, 99), InputError) << bad;
}

TEST(Identity, EveryFieldCountsAndNoCallbackDoes) {
  struct Work {
    std::string first;
    std::string second;
    std::optional<double> limit;
    std::vector<Assignment> settings;
    fs::path file;
    std::function<void()> callback;
  };
  std::set<std::string> identities;
  for (const Work& work : std::vector<Work>{{},
                                            {.first = "a"},
                                            {.second = "a"},
                                            {.first = "\xfe"},
                                            {.first = "\xff"},
                                            {.limit = 0},
                                            {.limit = 1},
                                            {.settings = {{"a", ""}}},
                                            {.settings = {{"", "a"}}},
                                            {.file = "a"}})
    EXPECT_TRUE(identities.insert(identity_of(work)).second) << identities.size();
  EXPECT_EQ(identity_of(Work{.callback = [] {}}), identity_of(Work{}));
}

TEST(Identity, ASweepsFollowsWhatChangesItsResults) {
  const auto id = [](const std::string& axis, const RunOptions& options) {
    Plan plan{.workload = "copy", .gpus = {"a40"}};
    plan.vary(axis);
    return describe_sweep(plan, options)["id"].get<std::string>();
  };
  EXPECT_EQ(id("width=1,2", {}), id("width=1..2", {.threads = 4, .with_detail = true}));
  EXPECT_NE(id("width=1,2", {}), id("width=1,4", {}));
  EXPECT_NE(id("width=1,2", {}), id("width=1,2", {.repeats = false}));
}

TEST(PlanPaths, AreTheValuesThatAreDeclaredAsFiles) {
  const auto moved = [](const std::string& workload, const Assignment& setting) {
    Plan plan{.workload = workload, .settings = {setting}};
    change_paths(plan, [](const std::string& path) { return "sub/" + path; });
    return plan.settings.front().value;
  };
  EXPECT_EQ(moved("spmv", {"Matrix", "bare"}), "sub/bare");
  EXPECT_EQ(moved("GEMV", {"weights", "a,b.npy:w"}), "sub/a,b.npy:w");
  EXPECT_EQ(moved("gemv", {"weights", "Random"}), "Random");
  EXPECT_EQ(moved("k.cu", {"WEIGHTS", "0.5f"}), "0.5f");
  EXPECT_EQ(moved("gemv", {"gpu.name", "a/b.c"}), "a/b.c");
  EXPECT_EQ(moved("k.cu", {"gpu", "g.yaml"}), "sub/g.yaml");
}

class Sweep : public testing::Test {
 protected:
  Sweep() { fs::copy_file(source_path("examples/transpose.cu"), sandbox.path("t.cu")); }

  Sandbox sandbox;
  const std::string copies =
      "sweep copy --set elements=65536 --gpu a40,h100 --vary width=1..3 --vary gpu.l2.fetch_bytes=32,64 ";
  const std::string tiles =
      "t.cu --grid 'N/32,N/32' --block 32,8 -D N=256 --arg 'in=f32[65536]' --arg 'out=f32[65536]' --arg "
      "n=i32:256 ";
};

TEST_F(Sweep, AnImpossiblePointIsARowWithItsReason) {
  const Json runs = sandbox.json(copies)["runs"];
  ASSERT_EQ(runs.size(), 12);
  EXPECT_THAT(runs[4]["error"].get<std::string>(), HasSubstr("must be 1, 2 or 4"));
  EXPECT_TRUE(runs[4]["time_us"].is_null());
  EXPECT_THAT(sandbox.memwarp(copies).out, HasSubstr("width is 3"));
  EXPECT_EQ(split(trim(sandbox.memwarp(copies + "--csv -").out), '\n').size(), 13);
  EXPECT_EQ(sandbox.memwarp("sweep copy --vary widht=1,2").status, 2);
  EXPECT_EQ(sandbox.memwarp("sweep " + tiles + "--vary N=256,512").status, 3);
}

TEST_F(Sweep, PointsThatDifferInEnergiesGiveWhatRunsOfTheirOwnDo) {
  for (const std::string mode : {"", "--cache warm"}) {
    const std::string copy = "copy --set elements=65536 " + mode;
    const Json runs = sandbox.json(
        "sweep " + copy +
        " --vary gpu.energy.idle_watts=50,100 --vary gpu.l2.size=1MiB,128KiB --threads 1")["runs"];
    const Json own =
        sandbox.json("run " + copy + " --set gpu.energy.idle_watts=100 --set gpu.l2.size=128KiB")["runs"][0];
    EXPECT_EQ(runs[3]["launches"], own["launches"]) << mode;
    EXPECT_GT(runs[3]["energy_j"], runs[1]["energy_j"]) << mode;
  }
}

TEST_F(Sweep, PointsThatShareASparseMatrixGiveWhatRunsOfTheirOwnDo) {
  const std::string spmv = "spmv --set rows=256 --set cols=256";
  const Json shared = sandbox.json("sweep " + spmv +
                                   " --vary density=0.5,0.1 --vary format=int4,fp16 --threads 1")["runs"][3];
  const Json own = sandbox.json("run " + spmv + " --set density=0.1")["runs"][0];
  for (const char* field : {"launches", "relative_error", "check"})
    EXPECT_EQ(shared.at(field), own.at(field)) << field;
}

TEST_F(Sweep, AReusedTraceGivesWhatARunOfItsOwnDoes) {
  for (const std::string mode : {"", "--no-check", "--cache warm"}) {
    const std::string spmv = "spmv --set rows=512 --set cols=512 " + mode;
    const Json reused =
        sandbox.json("sweep " + spmv + " --vary gpu.l2.size=1MiB,128KiB --threads 1")["runs"][1];
    const Json own = sandbox.json("run " + spmv + " --set gpu.l2.size=128KiB")["runs"][0];
    EXPECT_EQ(reused["launches"], own["launches"]) << mode;
    EXPECT_EQ(reused["check"], own["check"]) << mode;
  }
}

TEST_F(Sweep, VariesMacrosAndShapesAndIsSavedAsAStudy) {
  fs::create_directory(sandbox.path("saved"));
  // The smaller block fills half of its tile.
  const Json runs = sandbox.json(
      "sweep " + tiles +
      "--vary WIDTH=32,33 --vary block=32x8,32x4 --no-hazards --save-study saved/s.yaml")["runs"];
  const Json::json_pointer conflicts(
      "/launches/0/metrics/l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum");
  EXPECT_EQ(runs[0][conflicts], 31 * 2048);
  EXPECT_EQ(runs[2][conflicts], 0);
  const Json again = sandbox.json("study saved/s.yaml --no-hazards")["runs"];
  ASSERT_EQ(again.size(), 4);
  for (size_t index = 0; index < 4; ++index) EXPECT_EQ(again[index]["time_us"], runs[index]["time_us"]);
}

TEST_F(Sweep, AClusterIsKeptInAStudyAndInTheCommandThatTunePrints) {
  const std::string space = tiles + "--gpu h100 --cluster 2 --vary WIDTH=32,33";
  sandbox.memwarp("sweep " + space + " --save-study s.yaml");
  EXPECT_THAT(read_text_file(sandbox.path("s.yaml"), 1 << 20), HasSubstr("cluster: 2"));
  EXPECT_EQ(sandbox.json("study s.yaml")["runs"].size(), 2);
  EXPECT_THAT(sandbox.memwarp("tune " + space).out, HasSubstr("--cluster 2"));
}

TEST_F(Sweep, FootnotesSayWhenAnotherResultIsTheBaseline) {
  const std::string sweep = "sweep copy --set elements=1000 --vary block=32,64 --set 'gpu.name=~a' ";
  EXPECT_THAT(sandbox.memwarp(sweep + "--shard 2/2").out,
              testing::AllOf(HasSubstr("*1.00x"), HasSubstr("in another shard")));
  EXPECT_THAT(sandbox.memwarp(sweep).out,
              testing::Not(testing::AnyOf(HasSubstr("*"), HasSubstr("extrapolated"))));
}

TEST_F(Sweep, NoOutputReplacesAnInput) {
  sandbox.write("g.yaml", "base: a40");
  sandbox.write("r.npy", "");
  sandbox.write("w.yaml", "{source: t.cu, launches: [{grid: 1, block: 1}]}");
  fs::create_directory(sandbox.path("m"));
  sandbox.write("m/config.json", "{}");
  const std::string run = "run t.cu --grid 1 --block 1 --arg 'x=f32[1]' ";
  for (const std::string& command : std::vector<std::string>{
           run + "--dump x=t.cu", run + "--expect x=r.npy --dump x=r.npy", "run w.yaml --json t.cu",
           "run gemv --set weights=r.npy:w --csv r.npy",
           "sweep copy --vary gpu=g.yaml,a40 --save-study g.yaml", "llm m --json m/config.json"})
    EXPECT_THAT(sandbox.memwarp(command).err, HasSubstr("is named twice")) << command;
}

TEST_F(Sweep, AFlagThatWouldBeLostIsRefused) {
  sandbox.write("s.yaml", "{workload: copy, vary: {elements: [1, 2]}}");
  EXPECT_THAT(sandbox.memwarp("study s.yaml --set elements=3").err,
              HasSubstr("--set elements=3 would have no effect"));
  EXPECT_THAT(sandbox.memwarp("sweep copy --gpu a40 --vary gpu=a100,h100").err,
              HasSubstr("--gpu would have no effect"));
  EXPECT_THAT(sandbox.memwarp("run copy --no-advice --require advice_count==0").err,
              HasSubstr("there is no advice"));
  EXPECT_EQ(sandbox
                .memwarp("sweep t.cu --grid 8,8 --block 32,8 --arg 'in=f32[65536]' --arg 'out=f32[65536]' "
                         "--arg n=i32:256 --vary WIDTH=32,33 --require advice_count==0")
                .status,
            1);
}

TEST_F(Sweep, AStudyFindsItsGpusAndAFailedPointNamesItsOwn) {
  sandbox.write("g.yaml", "base: a40");
  fs::create_directory(sandbox.path("sub"));
  const Json runs = sandbox.json(
      "sweep copy --vary gpu=g.yaml,datasheets/a40 --vary elements=9,0 --save-study sub/s.yaml")["runs"];
  EXPECT_EQ(runs[3]["gpu"], "datasheets/a40");
  const Json again = Json::parse(sandbox.shell("cd sub && memwarp study ../sub/s.yaml --json -").out)["runs"];
  for (const int point : {0, 2}) EXPECT_EQ(again[point]["time_us"], runs[point]["time_us"]);
}

TEST_F(Sweep, AStudyFindsItsMatrixAndKeepsAMacroOfThatName) {
  fs::create_directory(sandbox.path("sub"));
  sandbox.write("sub/m", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 3\n");
  sandbox.write("sub/s.yaml", "{workload: spmv, set: {rows: 64, cols: 64}, vary: {matrix: [m, none]}}");
  const Json runs = sandbox.json("study sub/s.yaml")["runs"];
  for (const int point : {0, 1}) EXPECT_EQ(runs[point]["check"], "passed");

  sandbox.write("k.cu", "__global__ void k(float* x) { *x = MATRIX; }");
  sandbox.memwarp(
      "sweep k.cu --grid 1 --block 1 --arg 'x=f32[1]' --vary MATRIX=1.5f,2.5f --save-study sub/k.yaml");
  EXPECT_EQ(sandbox.json("study sub/k.yaml")["runs"][1]["parameters"]["MATRIX"], "2.5f");
}

TEST_F(Sweep, ResultsKnowTheirKernelAndItsMacros) {
  const std::string sweep = "sweep k.cu --grid 1 --block 1 -D A=7 --vary shared=0,4 ";
  sandbox.write("k.cu", "__global__ void k() {}");
  sandbox.memwarp(sweep + "--shard 1/2 --json 1.json");
  EXPECT_EQ(Json::parse(sandbox.read("1.json"))["runs"][0]["parameters"],
            (Json{{"A", 7}, {"grid", 1}, {"block", 1}, {"shared", 0}}));
  sandbox.write("k.cu", "__global__ void k() { __syncthreads(); }");
  sandbox.memwarp(sweep + "--shard 2/2 --json 2.json");
  EXPECT_THAT(sandbox.memwarp("merge 1.json 2.json").err, HasSubstr("different sweeps"));
}

TEST_F(Sweep, ThreeShardsMergeIntoTheWhole) {
  const Outcome whole = sandbox.memwarp(copies + "--json whole.json");
  for (const std::string shard : {"0", "1", "2", "3"})
    sandbox.memwarp(fmt::format("{} --shard {}/3 --json {}.json", copies, shard, shard));
  for (const std::string files : {"3.json 1.json 2.json", "0.json 1.json 2.json"}) {
    EXPECT_EQ(sandbox.memwarp("merge " + files + " --json merged.json").out, whole.out);
    EXPECT_TRUE(sandbox.read("merged.json") == sandbox.read("whole.json"));
  }
  EXPECT_THAT(sandbox.memwarp("merge 1.json 2.json").err, HasSubstr("a shard is missing"));
  sandbox.memwarp(copies + "--exact --shard 3/3 --json other.json");
  EXPECT_THAT(sandbox.memwarp("merge 1.json 2.json other.json").err, HasSubstr("different sweeps"));
  sandbox.write("cut.json", sandbox.read("1.json").substr(0, 999));
  EXPECT_THAT(sandbox.memwarp("merge cut.json").err, HasSubstr("cut.json: this is not valid JSON"));
}

TEST_F(Sweep, KilledHalfwayItResumesToTheSameResult) {
  const Outcome outcome = sandbox.shell(R"(export MEMWARP_CACHE_DIR=cache
      sweep="memwarp sweep copy --set elements=262144 --vary offset=0..39 --threads 1"
      $sweep --json whole.json >whole.txt
      $sweep --json resumed.json & until compgen -G 'cache/sweeps/*/10' >/dev/null || [[ -e resumed.json ]]; do sleep 0.005; done
      kill -9 $!; wait
      [[ ! -e resumed.json ]] && $sweep --json resumed.json >resumed.txt && cmp whole.json resumed.json && cmp whole.txt resumed.txt && rmdir cache/sweeps)");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("resuming with"));
}

TEST_F(Sweep, DiffSaysWhatChangedAndWhere) {
  sandbox.memwarp("run " + tiles + "--set WIDTH=32 --json a.json");
  sandbox.memwarp("run " + tiles + "--set WIDTH=33 --json b.json");
  EXPECT_THAT(sandbox.memwarp("diff a.json b.json").out,
              AllOf(HasSubstr("WIDTH: 32 -> 33"),
                    HasSubstr("bank conflicts went from 63,488 to 0; the most were at t.cu:")));
  EXPECT_THAT(sandbox.memwarp("diff a.json a.json").out, HasSubstr("no metric changed"));
  sandbox.write("c.json", R"({"schema": 1, "runs": [{"gpu": 3}]})");
  EXPECT_THAT(sandbox.memwarp("diff a.json c.json").err, HasSubstr("c.json: run 1 of the report is damaged"));
}

using TuneSlow = Sweep;

TEST_F(TuneSlow, AFewSimulationsFindTheBestPoint) {
  for (const std::string space : {"gemv --gpu h100 --set rows=4096 --set cols=4096 --vary group=32,128 "
                                  "--vary scales=separate,inline --vary align=0,32 --vary block=32..256:x2",
                                  "reduce --set elements=2097152 --vary kernel=shuffle,strided --vary "
                                  "per_thread=1,4,32 --vary block=64,1024"}) {
    const Json all = sandbox.json("sweep " + space)["runs"];
    const Json tuned = sandbox.json(fmt::format("tune {} --simulations {}", space, all.size() / 4))["runs"];
    const auto fastest = [](const Json& runs) {
      return *std::ranges::min_element(runs, {},
                                       [](const Json& run) { return run["time_us"].get<double>(); });
    };
    EXPECT_LE(tuned.size(), all.size() / 4);
    EXPECT_LE(fastest(tuned)["time_us"].get<double>(), 1.02 * fastest(all)["time_us"].get<double>()) << space;
    const std::string command = fastest(tuned)["tuning"]["command"];
    EXPECT_EQ(sandbox.json(command.substr(command.find(' ')))["runs"][0]["time_us"],
              fastest(tuned)["time_us"]);
  }
}

TEST_F(TuneSlow, KeepsToItsLimits) {
  const std::string space = "tune gemv --set rows=512 --set cols=2048 --vary format=fp16,int8,int4,int2 ";
  const Json runs = sandbox.json(space + "--max-error 2% --max-bytes 1.5MB")["runs"];
  ASSERT_EQ(runs.size(), 3);
  for (const Json& run : runs) EXPECT_EQ(run["tuning"]["pareto"], run["parameters"]["format"] == "int8");
  EXPECT_EQ(sandbox.memwarp(space + "--max-bytes 1kB").status, 1);
  EXPECT_EQ(sandbox.memwarp(space + "--max-error 10").status, 2);
}

}  // namespace

}  // namespace memwarp::test
