#include "common/error.hpp"
#include "hwmodels/config/loader.hpp"
#include "tests/support/support.hpp"
#include "validation/suite/case_workload.hpp"
#include "validation/suite/ranges.hpp"

namespace memwarp::test {
namespace {

using testing::HasSubstr;

TEST(Suite, TheErrorsOfTheQuickPartHaveNotGrown) {
  // For the probes, and for the real kernels. Tighten these when the model improves. Never loosen them.
  const std::map<std::string, std::array<double, 2>> most_mean_error{
      {"cold_us", {0.04, 0.055}},          {"warm_us", {0.055, 0.12}},
      {"instructions", {0.002, 0.005}},    {"l2_read_sectors", {0.005, 0.055}},
      {"l2_write_sectors", {0.005, 0.02}}, {"dram_read_bytes", {0.02, 0.005}},
      {"dram_write_bytes", {0.04, 0.12}},  {"energy_j", {0.03, 0.125}}};
  constexpr std::array kLeastPairsInOrder{1.0, 1.0};
  constexpr std::array kLeastStallsAgreeing{0.66, 0.9};

  const GpuConfig config = load_gpu("h100");
  const std::vector<SuiteCase> cases = choose_cases(builtin_cases(), {.quick = true});
  std::vector<ConfiguredCase> jobs;
  jobs.reserve(cases.size());
  for (const SuiteCase& one : cases) jobs.emplace_back(&config, &one);
  const std::vector<CaseResult> results = simulate_cases(jobs, {2});
  for (const CaseResult& result : results) EXPECT_EQ(result.error, "");
  const std::vector<SuiteSummary> summaries = summarise_suites(results);
  ASSERT_EQ(summaries.front().suite, kProbeSuite);
  ASSERT_EQ(summaries.back().suite, SuiteSummary::kRealKernels);
  for (size_t part = 0; const SuiteSummary& summary : {summaries.front(), summaries.back()}) {
    for (const SuiteSummary::Errors& errors : summary.errors) {
      SCOPED_TRACE(summary.suite + ": " + errors.quantity.name);
      EXPECT_LE(errors.mean, most_mean_error.at(errors.quantity.name)[part]);
      EXPECT_TRUE(!errors.quantity.is_time() || errors.ordered_pairs.share() >= kLeastPairsInOrder[part]);
    }
    EXPECT_GE(summary.largest_stall.share(), kLeastStallsAgreeing[part]) << summary.suite;
    ++part;
  }
}

TEST(Suite, EveryShippedCaseIsALaunchAndEveryQuickOneIsShipped) {
  const std::vector<SuiteCase> cases = builtin_cases();
  for (const SuiteCase& one : cases) {
    EXPECT_NO_THROW(workload_of(one)) << one.id;
    EXPECT_FALSE(one.launches.empty()) << one.id;
  }
  std::vector<std::string> quick =
      split(read_text_file(source_path("validation/suite/quick.txt"), 1 << 16), '\n');
  std::erase_if(quick, [](const std::string& line) { return line.empty() || line.starts_with('#'); });
  EXPECT_EQ(choose_cases(cases, {.quick = true}).size(), quick.size());
}

class OwnSuite : public testing::Test {
 protected:
  void write_times(const std::string& rows) const {
    sandbox.write("times.csv", "id,suite,family,cold_us,warm_us,arguments\n" + rows);
  }

  Sandbox sandbox;
};

TEST_F(OwnSuite, ACaseGetsTheFiguresThatRunGives) {
  fs::create_directory(sandbox.path("kernels"));
  fs::copy(source_path("examples/scale.cu"), sandbox.path("kernels"));
  const double gap_us = load_gpu("h100").launch.gap_ns / 1000;
  // One launch, and several.
  for (const std::string arguments :
       {"scale.cu --grid 1024 --block 256 --arg in=f32[262144] --arg out=f32[262144] --arg n=i32:262144",
        "reduce --set elements=65536 --set per_thread=1", "attention --set context=1024"}) {
    write_times("a,mine,f,10,10," + arguments);
    const auto result = sandbox.json("validate . --gpu h100")["cases"][0];
    const std::string run =
        (arguments.starts_with("scale") ? "run kernels/" : "run ") + arguments + " --gpu h100 --no-advice";
    const auto launches = sandbox.json(run)["runs"][0]["launches"];
    double cold_us = 0;
    for (const auto& launch : launches) cold_us += launch["time_us"].get<double>();
    EXPECT_DOUBLE_EQ(result["cold_us"]["predicted"], cold_us) << arguments;
    EXPECT_DOUBLE_EQ(result["warm_us"]["predicted"],
                     sandbox.json(run + " --cache warm")["runs"][0]["time_us"].get<double>() + gap_us)
        << arguments;
  }
}

TEST_F(OwnSuite, AMistakeIsNamedByItsLine) {
  for (const auto& [rows, text] :
       {std::pair{"a,s,f,0,1,copy", "times.csv:2: cold_us is '0'"},
        {"a,s,f,1,1,copy\na,s,f,1,1,copy", "times.csv:3: the id 'a' is given twice"},
        {"a,s,f,1,1,copy --dump x=y", "times.csv:2: '--dump' is not one of the flags"},
        {"a,s,f,1,1,copy --set", "times.csv:2: '--set' has no value"},
        {"a,s,f,1,1,copy --set gpu.sm.count=1", "times.csv:2: a case cannot change the GPU"},
        {"a,s,f,1,1,absent.cu --grid 1 --block 1", "absent.cu"}}) {
    write_times(rows);
    const Outcome outcome = sandbox.memwarp("validate . --gpu h100");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(text));
  }
  write_times("a,s,f,1,1,copy");
  EXPECT_THAT(sandbox.memwarp("validate .").err, HasSubstr("--gpu must say"));
  EXPECT_THAT(sandbox.memwarp("validate . --gpu h100 --family g").err, HasSubstr("the family 'g'"));
  sandbox.write("counters.csv", "id,launch\nb,0\n");
  EXPECT_THAT(sandbox.memwarp("validate . --gpu h100").err,
              HasSubstr("counters.csv:2: times.csv has no row"));
}

TEST_F(OwnSuite, SavedResultsGiveTheSameReportsAndNamesStayText) {
  write_times(
      "=<b>&,s,f,3,2,copy --set elements=64\nbad,s,f,1,1,global.cu --kernel absent --grid 1 --block 1");
  const Outcome first = sandbox.memwarp("validate . --gpu h100 --json r.json");
  EXPECT_EQ(first.status, 1);
  EXPECT_THAT(first.err, HasSubstr("bad did not run on h100"));
  EXPECT_EQ(sandbox.memwarp("validate --from r.json --plot p.svg --csv r.csv").out, first.out);
  EXPECT_THAT(sandbox.read("p.svg"), HasSubstr("<title>=&#60;b&#62;&#38;: "));
  EXPECT_THAT(sandbox.read("r.csv"), HasSubstr("'=<b>&"));
  EXPECT_THAT(sandbox.memwarp("validate --from r.json --max-error 0").err,
              HasSubstr("s (time, cold) on h100"));
  sandbox.write("r.json", R"({"cases": [{"id": 3}]})");
  EXPECT_THAT(sandbox.memwarp("validate --from r.json").err,
              HasSubstr("r.json: case 1 of the report is damaged"));
}

CaseResult timed_case(const std::string& family, double predicted, double measured,
                      const std::string& bound = "dram") {
  return {.gpu = "g",
          .suite = "apps",
          .family = family,
          .figures = {{kColdTime.name, {predicted, measured}}, {kWarmTime.name, {predicted, measured}}},
          .cold_bound = bound,
          .warm_bound = bound};
}

TEST(Suite, PairsCountOnlyWithinAFamilyAndWhenClearlyApart) {
  const SuiteSummary::Errors errors = summarise_suites({timed_case("a", 100, 100), timed_case("a", 84, 105),
                                                        timed_case("a", 90, 150), timed_case("b", 1, 1)})
                                          .front()
                                          .errors.front();
  EXPECT_DOUBLE_EQ(errors.mean, (0.2 + 0.4) / 4);
  EXPECT_DOUBLE_EQ(errors.worst, 0.4);
  EXPECT_EQ(errors.close.right, 2);
  EXPECT_EQ(errors.ordered_pairs.trials, 2);
  EXPECT_EQ(errors.ordered_pairs.right, 1);
}

/// Each family is off by its own factor, and its second case by `scatter` more.
std::vector<CaseResult> families_off_by(double scatter) {
  std::vector<CaseResult> results;
  for (int index = 0; index < 40; ++index) {
    const bool is_hard = index % 2 == 1;
    const double measured = 100 * (1 + (is_hard ? 0.01 : 0.002) * index);
    for (const double factor : {1.0, 1 + scatter})
      results.push_back(
          timed_case(std::to_string(index), 100, measured * factor, is_hard ? "latency" : "dram"));
  }
  return results;
}

TEST(Ranges, FollowTheBoundAndHoldFamiliesThatWereLeftOut) {
  const DerivedRanges ranges = derive_ranges(families_off_by(0)).front();
  const Margins& margins = ranges.errors.cold;
  EXPECT_GT(margins.of("latency"), 2 * margins.of("dram"));
  EXPECT_EQ(margins.of("host_link"), margins.of("latency"));
  EXPECT_GE(ranges.cold.held.share(), 0.9);
  EXPECT_LT(ranges.cold.held.share(), 1);
}

TEST(Ranges, ProbesNarrowNothing) {
  std::vector<CaseResult> results = families_off_by(0);
  const Margins without = derive_ranges(results).front().errors.cold;
  for (const char* bound : {"dram", "launch"})
    results.emplace_back(timed_case("p", 1, 1, bound)).suite = kProbeSuite;
  const Margins with = derive_ranges(results).front().errors.cold;
  EXPECT_EQ(with.of("dram"), without.of("dram"));
  EXPECT_EQ(with.of("launch"), without.overall);
}

TEST(Ranges, AFamilyDoesNotVouchForItself) {
  std::vector<CaseResult> results = families_off_by(0);
  results.insert(results.end(), 80, timed_case("odd", 100, 300));
  EXPECT_LE(derive_ranges(results).front().cold.held.share(), 0.5);
}

TEST(Ranges, ATieLeavesOutWhatAFamilyHasWrongInCommon) {
  EXPECT_NEAR(derive_ranges(families_off_by(0)).front().errors.tie_share, kNoiseShare, 0.0011);
  EXPECT_NEAR(derive_ranges(families_off_by(0.06)).front().errors.tie_share, 0.06, 0.0011);
}

TEST(Ranges, ComeFromEnoughRealKernels) {
  std::vector<CaseResult> results = families_off_by(0);
  for (CaseResult& result : std::span(results).subspan(4)) result.suite = kProbeSuite;
  EXPECT_THAT(error_of<InputError>([&] { derive_ranges(results); }), HasSubstr("and g has 2"));
}

}  // namespace
}  // namespace memwarp::test
