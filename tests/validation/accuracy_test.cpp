#include "common/error.hpp"
#include "hwmodels/config/loader.hpp"
#include "tests/support/support.hpp"
#include "validation/calibrate.hpp"
#include "validation/least_squares.hpp"

namespace memwarp::test {
namespace {

using testing::HasSubstr;

double predict(const std::string& probe, const ProbeInputs& inputs,
               const std::vector<Assignment>& settings = {}, const std::string& gpu = "a40",
               size_t output = 0) {
  return std::ranges::find(all_probes(), probe, &Probe::name)
      ->predict(load_gpu(gpu, settings), inputs)[output];
}

ProbeInputs stream(const std::string& kernel, double threads, double blocks) {
  return {kernel, {{"block_threads", threads}, {"blocks_per_sm", blocks}}};
}
ProbeInputs cycle_of(double kib) { return {"", {{"buffer_kib", kib}}}; }

TEST(Accuracy, TheErrorOnTheProjectsPointsHasNotGrown) {
  // Lower these when the model improves. Never raise them.
  constexpr double kWorstErrorSoFar = 0.22;
  constexpr double kMeanErrorSoFar = 0.028;
  std::map<std::string, GpuConfig> configs;
  std::vector<Measurement> rows = builtin_measurements();
  // The shares that compression leaves have a test of their own.
  std::erase_if(rows, [](const Measurement& row) { return row.probe->gives_shares; });
  std::vector<ConfiguredRow> jobs;
  jobs.reserve(rows.size());
  for (const Measurement& row : rows)
    jobs.emplace_back(&configs.try_emplace(row.gpu, load_gpu(row.gpu)).first->second, &row);
  double total = 0;
  for (const Comparison& comparison : compare(jobs, {2})) {
    const Measurement& row = comparison.measured;
    const bool on_plateau = row.probe->name == "latency" ||
                            (row.probe->name == "stream" && row.inputs.whole("block_threads") >= 768);
    EXPECT_LT(std::abs(comparison.error(0)), on_plateau ? 0.15 : kWorstErrorSoFar) << row.identity();
    total += std::abs(comparison.error(0));
  }
  EXPECT_LT(total / static_cast<double>(rows.size()), kMeanErrorSoFar);
}

TEST(Mechanisms, AtLowOccupancyBandwidthFollowsLittlesLaw) {
  const double one_block = predict("stream", stream("read", 32, 1));
  EXPECT_NEAR(predict("stream", stream("read", 32, 2)) / one_block, 2, 0.05);
  const double ns_per_block = 84 * 256 / one_block;
  const double controller_ns = load_gpu("a40").dram.controller_ns;
  const double slower =
      predict("stream", stream("read", 32, 1), {{"dram.controller_ns", std::to_string(controller_ns + 500)}});
  EXPECT_NEAR(84 * 256 / slower - ns_per_block, 500, 15);
}

TEST(Mechanisms, SmallBlocksAreLimitedByTheDispatcher) {
  EXPECT_NEAR(predict("launch", {"", {{"elements", 2e6}, {"block_threads", 32}}},
                      {{"launch.block_interval_ns", "4"}}),
              32 * 16 / 4.0, 3);
}

TEST(Mechanisms, TheGapSeparatesLaunches) {
  const auto ns = [](const char* gap) {
    return 16 * 4096 /
           predict("launch", {"", {{"elements", 4096}, {"block_threads", 256}}}, {{"launch.gap_ns", gap}});
  };
  EXPECT_NEAR(ns("1000") - ns("0"), 1000, 1e-6);
}

TEST(Mechanisms, LinesThatShareATagBankConflict) {
  // Both strides touch 32 lines with each load, which four banks could do in eight cycles.
  EXPECT_EQ(predict("l1-strides", {"", {{"stride", 64}}}, {}, "a40", 2), 8);
  EXPECT_GT(predict("l1-strides", {"", {{"stride", 53}}}, {}, "a40", 2), 10);
}

TEST(Mechanisms, CopiesTakeHalfOfATwoPartitionL2) {
  const double near = predict("latency", cycle_of(15000), {}, "a100");
  EXPECT_GT(predict("latency", cycle_of(30000), {}, "a100"), 1.5 * near);
  EXPECT_NEAR(predict("latency", cycle_of(30000), {{"l2.partitions", "1"}}, "a100"), near, 1);
}

TEST(Mechanisms, UnderLruACycleJustOverCapacityMissesThroughout) {
  EXPECT_NEAR(predict("latency", cycle_of(1.15 * 6144)) / predict("latency", cycle_of(1e6)), 1, 0.01);
}

TEST(Mechanisms, WritesToL2AreLimitedByItsSlices) {
  const ProbeInputs writes{"write", {{"block_threads", 768}, {"blocks_per_sm", 2}, {"array_kib", 2000}}};
  // Three laps in four touch nine sectors for every eight.
  EXPECT_NEAR(
      predict("l2-stream", writes,
              {{"l2.write_bytes_per_cycle", "8"}, {"l2.clock_mhz", "1000"}, {"crossbar.mask_bytes", "0"}}) /
          (48 * 8),
      32.0 / 35, 0.03);
}

TEST(Mechanisms, TurnaroundCostsOnlyAMixOfReadsAndWrites) {
  const auto loss = [](const char* kernel) {
    return 1 - predict("stream", stream(kernel, 768, 2),
                       {{"dram.turnaround_ns", "100"}, {"dram.write_batch", "32"}}) /
                   predict("stream", stream(kernel, 768, 2), {{"dram.turnaround_ns", "0"}});
  };
  EXPECT_GT(loss("scale"), 0.1);
  EXPECT_LT(loss("read"), 0.01);
}

TEST(LeastSquares, LeavesWhatItCannotDetermineOrWouldPutOnABound) {
  std::vector<Unknown> unknowns{{1, 0.1, 100}, {1, 0.1, 2}, {5, 0.1, 100}};
  fit_least_squares(unknowns, [](const std::vector<double>& v) {
    return std::vector{std::log(v[0] / 7), std::log(v[1] / 3)};
  });
  EXPECT_NEAR(unknowns[0].value, 7, 0.01);
  EXPECT_FALSE(unknowns[1].determined);
  EXPECT_EQ(unknowns[1].value, 1);
  EXPECT_FALSE(unknowns[2].determined);
  EXPECT_EQ(unknowns[2].value, 5);
}

TEST(LeastSquares, FindsALimitThatItsStartIsFarFrom) {
  std::vector<Unknown> unknowns{{0.1, 0.05, 20}};
  fit_least_squares(
      unknowns, [](const std::vector<double>& v) { return std::vector{std::log(std::max(v[0], 1.0) / 6)}; });
  EXPECT_NEAR(unknowns[0].value, 6, 0.05);
}

TEST(Tables, AreReadAsPeopleSaveThem) {
  const Sandbox sandbox;
  sandbox.write("latency.csv",
                "\xef\xbb\xbf# note\r\nCycles_Per_Load;GPU;extra;buffer_kib\r\n\r\n\"33,5\";A40;x; 2,5\r\n");
  const Measurement row = load_measurements(sandbox.path("")).at(0);
  EXPECT_EQ(row.identity(), "a40 latency buffer_kib=2.5");
  EXPECT_EQ(row.values[0], 33.5);
  sandbox.write("latency.csv", "gpu,buffer_kib,cycles_per_load\na40,2,33\na40,big,33\n");
  EXPECT_THAT(error_of<InputError>([&] { load_measurements(sandbox.path("")); }),
              HasSubstr("latency.csv:3: buffer_kib is 'big'"));
}

TEST(Tables, RefuseNumbersThatCouldBeMisread) {
  const Sandbox sandbox;
  const auto error = [&](const std::string& row) {
    sandbox.write("launch.csv", "gpu,elements,block_threads,gb_per_s\n" + row);
    return error_of<InputError>([&] { load_measurements(sandbox.path("")); });
  };
  EXPECT_THAT(error("a40,1000,32,\"1,894\""),
              HasSubstr("launch.csv:2: gb_per_s is '1,894', which may be thousands"));
  EXPECT_THAT(error("a40,1000,32.5,1.894"), HasSubstr("block_threads is '32.5', but must be a whole number"));
}

TEST(Validate, KeepsNamesakesApartAndItsTablesSafe) {
  const Sandbox sandbox;
  sandbox.write("latency.csv", "gpu,buffer_kib,cycles_per_load\na40,2,33\n");
  const nlohmann::json summaries = sandbox.json("validate . --gpu datasheets/a40,a40")["summaries"];
  ASSERT_EQ(summaries.size(), 2);
  EXPECT_EQ(summaries[0]["gpu"], "datasheets/a40");
  EXPECT_THAT(sandbox.memwarp("validate . --csv latency.csv").err, HasSubstr("is named twice"));
}

TEST(Validate, PlotsKeepAGpusNameAsText) {
  const Outcome outcome = Sandbox().memwarp(
      "validate --gpu a40 --probe l1-strides --set 'gpu.name=<script>' --rows-of a40 --html -");
  EXPECT_THAT(outcome.out,
              testing::AllOf(HasSubstr(R"("gpu":"\u003cscript>")"), testing::Not(HasSubstr("\"<script"))));
}

TEST(CalibrateSlow, RecoversKnownValuesFromSimulatedMeasurements) {
  // A small GPU keeps this quick.
  const std::vector<Assignment> small{{"sm.count", "20"}, {"dram.bus_bits", "96"}, {"l2.size", "1536KiB"}};
  std::vector<Assignment> known = small;
  known.insert(known.end(), {{"l1.latency_cycles", "41"},
                             {"crossbar.latency_cycles", "105"},
                             {"dram.controller_ns", "90"},
                             {"launch.block_latency_cycles", "480"},
                             {"dram.refresh_share", "0.08"},
                             {"launch.overhead_ns", "2500"},
                             {"launch.block_interval_ns", "5"}});
  const GpuConfig truth = load_gpu("datasheets/a40", known);
  std::vector<Measurement> rows;
  const auto add = [&](const std::string& name, const ProbeInputs& inputs) {
    const Probe& probe = *std::ranges::find(all_probes(), name, &Probe::name);
    rows.push_back({&probe, "a40", inputs, probe.predict(truth, inputs)});
  };
  for (const double kib : {16, 400, 50000}) add("latency", cycle_of(kib));
  for (const double threads : {32, 128, 384, 768}) {
    for (const char* kernel : {"read", "write"}) add("stream", stream(kernel, threads, 2));
    add("l2-stream", {"read", {{"block_threads", threads}, {"blocks_per_sm", 2}, {"array_kib", 560}}});
    for (const double elements : {2048, 24000})
      add("launch", {"", {{"elements", elements}, {"block_threads", threads}}});
  }
  std::vector<const Measurement*> pointers(rows.size());
  std::ranges::transform(rows, pointers.begin(), [](const Measurement& row) { return &row; });

  const Calibration calibration = calibrate(load_gpu("datasheets/a40", small), pointers, {2});
  const Sandbox sandbox;
  const GpuConfig fitted =
      load_gpu(sandbox.write("fitted.yaml", calibration_yaml(calibration, "datasheets/a40", small)));
  EXPECT_NEAR(fitted.l1.latency_cycles, 41, 0.5);
  EXPECT_NEAR(fitted.crossbar.latency_cycles, 105, 2);
  EXPECT_NEAR(fitted.dram.controller_ns, 90, 5);
  EXPECT_NEAR(fitted.launch.block_latency_cycles, 480, 15);
  EXPECT_NEAR(fitted.dram.refresh_share, 0.08, 0.01);
  EXPECT_NEAR(fitted.launch.overhead_ns, 2500, 100);
  EXPECT_NEAR(fitted.launch.block_interval_ns, 5, 0.3);
  EXPECT_EQ(fitted.sm.count, 20);
  EXPECT_EQ(fitted.provenance.at("dram.controller_ns").source, "fitted");
  EXPECT_EQ(fitted.provenance.at("dram.turnaround_ns").source, "assumed");
}

}  // namespace
}  // namespace memwarp::test
