#include <cstdlib>

#include "common/error.hpp"
#include "hwmodels/config/loader.hpp"
#include "sim/study/plan.hpp"
#include "tests/support/support.hpp"
#include "tests/validation/fake_driver/fake_driver.hpp"
#include "validation/hardware/probe_runs.hpp"
#include "validation/hardware/workload_run.hpp"

namespace memwarp::test {
namespace {

using testing::HasSubstr;

class Hardware : public testing::Test {
 protected:
  Hardware() {
    setenv("MEMWARP_CUDA_DRIVER", MEMWARP_FAKE_DRIVER, 1);
    *fake_gpu() = {};
  }
  ~Hardware() override {
    unsetenv("MEMWARP_CUDA_DRIVER");
    unsetenv("MEMWARP_NCU");
  }

  /// It runs the program that it is given, and if that succeeds, prints `profile`.
  static void use_fake_ncu(const Sandbox& sandbox, const std::string& profile) {
    const std::string ncu =
        sandbox.write("ncu", "#!/bin/sh\nshift 9; \"$@\" && cat <<'END'\n" + profile + "END\n");
    fs::permissions(ncu, fs::perms::owner_all);
    setenv("MEMWARP_NCU", ncu.c_str(), 1);
  }

  template <class T>
  static T parameter(const FakeGpu::Launch& launch, size_t index) {
    return *static_cast<T*>(launch.parameters[index]);
  }
};

TEST_F(Hardware, WithoutAGpuMeasureSaysSo) {
  fake_gpu()->present = false;
  EXPECT_THAT(error_of<InputError>([] { const Device device; }), HasSubstr("needs an NVIDIA GPU"));
  setenv("MEMWARP_CUDA_DRIVER", "/nonexistent/libcuda.so", 1);
  const Outcome outcome = Sandbox().memwarp("measure saxpy");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("needs an NVIDIA GPU"));
}

TEST_F(Hardware, AWorkloadIsCopiedRunCheckedAndTimed) {
  fake_gpu()->on_launch = [](const FakeGpu::Launch& launch) {
    std::copy_n(parameter<const float*>(launch, 0), parameter<uint64_t>(launch, 2),
                parameter<float*>(launch, 1));
    return 7000;
  };
  {
    Device device;
    EXPECT_EQ(builtin_gpu_for(device), "a40");
    DeviceWorkload workload(
        device, resolve_workload({.workload = "copy", .settings = {{"elements", "1000"}, {"offset", "3"}}}),
        true);
    EXPECT_EQ(workload.run_and_check(), "");
    Stopwatch stopwatch(device);
    EXPECT_NEAR(workload.cold_time_us(stopwatch), 7, 1e-3);
    EXPECT_NEAR(workload.warm_time_us(stopwatch), 7, 1e-3);
  }
  EXPECT_EQ(fake_gpu()->live_allocations, 0);
}

TEST_F(Hardware, ASlowHostIsNotInTheTimeOrElseIsReported) {
  fake_gpu()->on_launch = [](const FakeGpu::Launch&) { return 1800; };
  fake_gpu()->queueing_ns = 100'000;
  Device device;
  DeviceWorkload workload(device, resolve_workload({.workload = "copy", .settings = {{"elements", "32"}}}),
                          false);
  Stopwatch stopwatch(device);
  EXPECT_NEAR(workload.warm_time_us(stopwatch), 1.8, 1e-3);
  EXPECT_FALSE(stopwatch.was_host_limited());
  fake_gpu()->launches_block = true;
  EXPECT_GT(workload.warm_time_us(stopwatch), 50);
  EXPECT_TRUE(stopwatch.was_host_limited());
}

TEST_F(Hardware, CompressibleMemoryIsAskedForAndTheAnswerKept) {
  for (const bool grants : {true, false}) {
    fake_gpu()->grants_compression = grants;
    Device device;
    const DeviceWorkload workload(
        device,
        resolve_workload({.workload = "saxpy", .settings = {{"elements", "1000"}, {"compressible", "y"}}}),
        false);
    EXPECT_THAT(workload.compression_granted(), testing::ElementsAre(testing::Pair("y", grants)));
  }
  EXPECT_EQ(fake_gpu()->live_allocations, 0);
}

TEST_F(Hardware, ConstantsAndPointersInStructuresReachTheGpu) {
  fake_gpu()->on_launch = [](const FakeGpu::Launch& launch) {
    // The structure's first field points into the fake's memory only if it was moved there.
    float* samples = parameter<float*>(launch, 0);
    if (launch.kernel.find("fill") != std::string::npos)
      std::fill_n(samples, 100, parameter<float>(launch, 1));
    if (launch.kernel.find("smooth") != std::string::npos)
      std::copy_n(samples, 100, parameter<float*>(launch, 1));
    return 1000;
  };
  Device device;
  DeviceWorkload workload(
      device, resolve_workload({.workload = source_path("examples/smooth.yaml"), .settings = {{"N", "100"}}}),
      true);
  EXPECT_EQ(workload.run_and_check(), "");
  EXPECT_EQ((std::bit_cast<std::array<float, 64>>(fake_gpu()->variables.at("taps"))[1]), 0.5);
}

TEST_F(Hardware, TheCommandSetsTimesAndCountersBesideThePrediction) {
  const Sandbox sandbox;
  use_fake_ncu(sandbox, "ID,Kernel Name,dram__bytes_read.sum\n0,copy(Element),4321\n");
  const Outcome outcome = sandbox.memwarp("measure copy --set elements=1000 --json - --csv r.csv");
  // In the program's own process the fake computes nothing, which the check must notice.
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("on the NVIDIA A40"));
  const auto runs = nlohmann::json::parse(outcome.out)["runs"];
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(runs[0]["gpu"], "a40");
  EXPECT_EQ(runs[0]["hardware"]["check"], "failed");
  EXPECT_EQ(runs[0]["launches"][0]["measured"]["dram__bytes_read.sum"], 4321);
  EXPECT_EQ(runs[0]["hardware"]["timed_by"], "events");
  EXPECT_EQ(runs[1]["cache"], "warm");
  EXPECT_NEAR(runs[1]["hardware"]["predicted_us"].get<double>() - runs[1]["time_us"].get<double>(),
              load_gpu("a40").launch.gap_ns / 1000, 1e-9);
  EXPECT_NEAR(runs[1]["hardware"]["time_us"].get<double>(), 5, 1e-3);
  EXPECT_THAT(sandbox.read("r.csv"),
              testing::AllOf(HasSubstr(",hardware.time_us,measured.dram__bytes_read.sum\n"),
                             testing::ContainsRegex(",failed,NVIDIA A40,[0-9.]+,4321\n")));
}

TEST_F(Hardware, TheColdTimeIsTheProfilersIfThereIsOne) {
  const Sandbox sandbox;
  use_fake_ncu(sandbox, "ID,Kernel Name,gpu__time_duration.sum\n0,copy,4200\n");
  const auto hardware = sandbox.json("measure copy --set elements=1000 --no-check")["runs"][0]["hardware"];
  EXPECT_EQ(hardware["timed_by"], "profiler");
  EXPECT_EQ(hardware["time_us"], 4.2);
}

TEST_F(Hardware, TheSuiteWritesTablesThatValidateReads) {
  const Sandbox sandbox;
  // The fake has too little memory for the last case.
  const std::string command =
      "measure suite --output t --case empty/grid=1,block=32,shared=0 --case gemv_small/format=int4 "
      "--case dependent_read/mib=512,warps=1";
  use_fake_ncu(sandbox,
               "ID,Kernel Name,gpu__time_duration.sum,smsp__inst_executed.sum\n0,a,2100,2\n1,b,4400,900\n");
  const Outcome profiled = sandbox.memwarp(command);
  EXPECT_EQ(profiled.status, 0) << profiled.err;
  EXPECT_THAT(profiled.err, HasSubstr("left out dependent_read/mib=512"));
  nlohmann::json cases = sandbox.json("validate t")["cases"];
  ASSERT_EQ(cases.size(), 2);
  EXPECT_EQ(cases[1]["gpu"], "a40");
  EXPECT_EQ(cases[1]["cold_us"]["measured"], 4.4);
  EXPECT_EQ(cases[1]["warm_us"]["measured"], 5);
  EXPECT_EQ(cases[1]["instructions"]["measured"], 900);

  // A profile that has lost a launch is not used, nor are the counters of the run before.
  use_fake_ncu(sandbox, "ID,Kernel Name,gpu__time_duration.sum\n0,a,2100\n");
  EXPECT_THAT(sandbox.memwarp(command).err, HasSubstr("cold times are from CUDA events"));
  cases = sandbox.json("validate t")["cases"];
  EXPECT_EQ(cases[1]["cold_us"]["measured"], 5);
  EXPECT_FALSE(cases[1].contains("instructions"));
}

TEST_F(Hardware, AWindowPersistsOnlyForItsLaunchAndNotOverAFlush) {
  const Sandbox sandbox;
  sandbox.write("k.cu", "__global__ void k(int* out) {}");
  const std::string file = sandbox.write("w.yaml", R"(source: k.cu
buffers: {out: "i32[100]"}
launches: [{grid: 1, block: 1, arguments: [out], persist: out}, {grid: 1, block: 1, arguments: [out]}])");
  std::vector<size_t> window_bytes;
  fake_gpu()->on_launch = [&](const FakeGpu::Launch&) {
    return window_bytes.emplace_back(fake_gpu()->window_bytes);
  };
  Device device;
  DeviceWorkload(device, resolve_workload({.workload = file}), false).run_and_check();
  EXPECT_THAT(window_bytes, testing::ElementsAre(400, 0));
  Stopwatch(device).cold_time_ns([] {});
  EXPECT_EQ(fake_gpu()->persisting_resets, 1);
}

TEST_F(Hardware, TheProbesWriteTablesThatCalibrateReads) {
  // A GPU at 2 GHz, on which a load takes 100 ns and a thread of a stream 0.01 ns.
  fake_gpu()->on_launch = [](const FakeGpu::Launch& launch) {
    return launch.kernel == "chase" ? 3000 + 100.0 * parameter<uint32_t>(launch, 2)
                                    : 0.01 * parameter<uint32_t>(launch, 2);
  };
  Device device;
  Stopwatch stopwatch(device);
  const ProbeTables tables = measure_probes(device, stopwatch, "mine, pcie");
  EXPECT_NEAR(tables.sm_clock_mhz, 2000, 0.1);
  const Sandbox sandbox;
  for (const Probe& probe : all_probes())
    sandbox.write(probe.name + ".csv", format_table(probe, tables.rows));
  const std::vector<Measurement> rows = load_measurements(sandbox.path(""));
  EXPECT_EQ(rows.size(), tables.rows.size());
  std::set<std::string> probes;
  for (const Measurement& row : rows) {
    probes.insert(row.probe->name);
    const double expected = row.probe->name == "latency"
                                ? 200
                                : (row.probe->name == "launch" || row.inputs.kernel == "scale" ? 1600 : 800);
    EXPECT_NEAR(row.values[0], expected, 0.1) << row.identity();
  }
  EXPECT_THAT(probes, testing::ElementsAre("l2-stream", "latency", "launch", "stream"));
}

}  // namespace
}  // namespace memwarp::test
