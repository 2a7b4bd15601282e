#include <cstdlib>

#include "common/error.hpp"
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
  ~Hardware() override { unsetenv("MEMWARP_CUDA_DRIVER"); }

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
    EXPECT_NEAR(workload.cold_time_us(), 7, 1e-3);
    EXPECT_NEAR(workload.warm_time_us(), 7, 1e-3);
  }
  EXPECT_EQ(fake_gpu()->live_allocations, 0);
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
  const std::string ncu = sandbox.write("ncu",
                                        "#!/bin/sh\necho '\"ID\",\"Kernel Name\",\"dram__bytes_read.sum\"'; "
                                        "echo '\"0\",\"copy(Element)\",\"4,321\"'\n");
  fs::permissions(ncu, fs::perms::owner_all);
  setenv("MEMWARP_NCU", ncu.c_str(), 1);
  const Outcome outcome = sandbox.memwarp("measure copy --set elements=1000 --json - --csv r.csv");
  unsetenv("MEMWARP_NCU");
  // In the program's own process the fake computes nothing, which the check must notice.
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("on the NVIDIA A40"));
  const auto runs = nlohmann::json::parse(outcome.out)["runs"];
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(runs[0]["gpu"], "a40");
  EXPECT_EQ(runs[0]["hardware"]["check"], "failed");
  EXPECT_EQ(runs[0]["launches"][0]["measured"]["dram__bytes_read.sum"], 4321);
  EXPECT_EQ(runs[1]["cache"], "warm");
  EXPECT_NEAR(runs[1]["hardware"]["time_us"].get<double>(), 5, 1e-3);
  EXPECT_THAT(sandbox.read("r.csv"),
              testing::AllOf(HasSubstr(",hardware.time_us,measured.dram__bytes_read.sum\n"),
                             testing::ContainsRegex(",failed,NVIDIA A40,[0-9.]+,4321\n")));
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
  device.flush_caches();
  EXPECT_EQ(fake_gpu()->persisting_resets, 1);
}

TEST_F(Hardware, TheProbesWriteTablesThatCalibrateReads) {
  // A GPU at 2 GHz, on which a load takes 100 ns and a thread of a stream 0.01 ns.
  fake_gpu()->on_launch = [](const FakeGpu::Launch& launch) {
    if (launch.kernel == "spin") return static_cast<double>(parameter<uint64_t>(launch, 0)) / 2;
    return launch.kernel == "chase" ? 3000 + 100.0 * parameter<uint32_t>(launch, 2)
                                    : 0.01 * parameter<uint32_t>(launch, 2);
  };
  Device device;
  const ProbeTables tables = measure_probes(device, "mine, pcie");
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
