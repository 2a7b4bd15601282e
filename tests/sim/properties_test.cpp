#include <fmt/core.h>

#include <random>

#include "apps/report/reports.hpp"
#include "hwmodels/config/loader.hpp"
#include "sim/study/replay.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"

// Properties that must hold for any kernel on any GPU, tried on seeded random ones.
namespace memwarp::test {
namespace {

/// Each thread makes `rounds` accesses to each buffer, in a pattern that the scalars choose.
constexpr const char* kKernel = R"(
    __global__ void k(const unsigned* in, unsigned short* out, unsigned* counts, unsigned mask, unsigned stride, unsigned scatter, int rounds) {
      __shared__ unsigned staged[256];
      unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
      for (int round = 0; round < rounds; ++round, i += gridDim.x * blockDim.x) {
        const unsigned place = i * stride ^ (i * 2654435761u >> 8 & scatter);
        staged[threadIdx.x] = in[place & mask];
        __syncthreads();
        if (i % 7 != 3) out[place & mask] = staged[threadIdx.x * stride % blockDim.x];
        if (i % 64 == 0) atomicAdd(&counts[place % 1024], 1);
        __syncthreads();
      }
    })";

struct Trial {
  std::string gpu;
  std::string settings;
  FileLaunch launch;
  double threads_times_rounds;
};

Trial random_trial(uint32_t seed) {
  std::mt19937 random(seed);
  const auto pick = [&](std::initializer_list<uint32_t> values) {
    return std::data(values)[random() % values.size()];
  };
  const uint32_t elements = pick({1 << 10, 1 << 16, 1 << 19});
  const uint32_t blocks = pick({1, 50, 300});
  const uint32_t threads = pick({33, 128, 256});
  const uint32_t rounds = pick({1, 3});
  Trial trial{builtin_gpu_names()[seed % builtin_gpu_names().size()],
              "",
              {.grid = std::to_string(blocks), .block = std::to_string(threads)},
              1.0 * blocks * threads * rounds};
  const uint32_t line_bytes = pick({64, 128, 256});
  for (const auto& [key, values] : std::vector<std::pair<const char*, uint32_t>>{
           {"line_bytes", line_bytes},
           {"sector_bytes", pick({16, 32, 64})},
           {"l2.size", pick({1 << 17, 3 << 20})},
           {"l2.slices", pick({2, 7, 48})},
           {"l2.fetch_bytes", std::min<uint32_t>(pick({16, 64, 128}), line_bytes)},
           {"sm.count", pick({1, 13, 100})},
           {"sm.shared_banks", pick({16, 32, 33})},
           {"dram.bus_bits", pick({64, 352, 4096})}}) {
    trial.settings += fmt::format("gpu.{}={} ", key, values);
  }
  trial.launch.arguments = {fmt::format("in=u32[{}]:random", elements),
                            fmt::format("out=u16[{}]", elements),
                            "counts=u32[1024]",
                            fmt::format("mask=u32:{}", elements - 1),
                            fmt::format("stride=u32:{}", pick({1, 2, 33})),
                            fmt::format("scatter=u32:{}", pick({0, 0x3f, 0xfffff})),
                            fmt::format("rounds=i32:{}", rounds)};
  return trial;
}

GpuConfig config_of(const Trial& trial) {
  std::vector<Assignment> settings;
  for (const std::string& setting : split(trim(trial.settings), ' '))
    settings.push_back(parse_assignment(setting.substr(4), ""));
  return load_gpu(trial.gpu, settings);
}

void expect_parts_add_up(const LaunchResult& launch) {
  for (const auto& [name, total] : launch.metrics) {
    std::optional<double> sum;
    for (const LineResult& line : launch.lines) {
      for (const auto& [line_name, value] : line.metrics) {
        if (line_name == name) sum = sum.value_or(0) + value;
      }
    }
    // Counts must be equal. Cycles have fractions, whose sum rounds.
    EXPECT_NEAR(sum.value_or(total), total, name.find("_stalled_") == std::string::npos ? 0 : 1e-12 * total)
        << name;
  }
  ReadWrite dram;
  for (const BufferResult& buffer : launch.buffers)
    dram = {dram.read + buffer.traffic.l2_dram.read, dram.write + buffer.traffic.l2_dram.write};
  EXPECT_EQ(dram.read, launch.metric("dram__bytes_read.sum"));
  EXPECT_EQ(dram.write, launch.metric("dram__bytes_write.sum"));
}

class RandomLaunch : public testing::TestWithParam<uint32_t> {};

TEST_P(RandomLaunch, BytesAreConservedFromLevelToLevel) {
  const Trial trial = random_trial(GetParam());
  const GpuConfig config = config_of(trial);
  const LaunchResult launch =
      run_cuda(kKernel, trial.launch, trial.gpu, trial.settings, {.exact = true}).launches.front();
  const Traffic& in = launch.buffers[0].traffic;
  const Traffic& out = launch.buffers[1].traffic;
  const double sector = config.sector_bytes;
  expect_parts_add_up(launch);

  EXPECT_EQ(in.logical.read, 4 * trial.threads_times_rounds);
  const auto missed_sectors = [](const LaunchResult& one) {
    return one.metric("l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum") -
           one.metric("l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum");
  };
  EXPECT_LE(in.l1_l2.read / sector, missed_sectors(launch));
  EXPECT_GE(in.l1_l2.read / sector * config.crossbar.merged_reads, missed_sectors(launch));
  const double stored_sectors = launch.metric("l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum");
  EXPECT_LE(out.l1_l2.write / sector, stored_sectors);
  const LaunchResult unmerged =
      run_cuda(kKernel, trial.launch, trial.gpu,
               trial.settings + " gpu.l1.merged_stores=0 gpu.crossbar.merged_reads=1", {.exact = true})
          .launches.front();
  EXPECT_EQ(unmerged.buffers[0].traffic.l1_l2.read / sector, missed_sectors(unmerged));
  EXPECT_EQ(unmerged.buffers[1].traffic.l1_l2.write / sector, stored_sectors);
  EXPECT_EQ(in.l1_l2.write + in.l2_dram.write + out.l1_l2.read, 0);

  const double overfetch = std::clamp(config.l2.fetch_bytes, config.sector_bytes, config.line_bytes) / sector;
  EXPECT_LE(in.l2_dram.read, in.l1_l2.read * overfetch);
  // What was written has reached DRAM or is still in L2, and DRAM is read only to complete a sector.
  const double dirtied = launch.traffic.l2_dram.write + static_cast<double>(launch.dirty_bytes_left);
  EXPECT_LE(dirtied, launch.traffic.l1_l2.write);
  EXPECT_GT(dirtied, 0);
  EXPECT_LE(out.l2_dram.read, out.l2_dram.write);
  EXPECT_LE(launch.traffic.l2_dram.read / (launch.time_us * 1000), config.dram.peak_gb_per_s());
}

TEST_P(RandomLaunch, ASavedTraceReplaysToTheSameFigures) {
  const Trial trial = random_trial(GetParam());
  const Sandbox sandbox;
  RunOptions options{.warm = GetParam() % 3 == 0, .trace_path = sandbox.path("trace")};
  const RunResult live = run_cuda(kKernel, trial.launch, trial.gpu, trial.settings, options);
  options.threads = 3;
  RunResult replayed = replay_trace(options.trace_path, config_of(trial), options);
  replayed.parameters = live.parameters;
  EXPECT_EQ(json_report(Results{{replayed}}), json_report(Results{{live}}));
}

INSTANTIATE_TEST_SUITE_P(Quick, RandomLaunch, testing::Range(0U, 8U));
INSTANTIATE_TEST_SUITE_P(Slow, RandomLaunch, testing::Range(8U, 48U));

TEST(Conservation, AStreamMovesExactlyItsBytesAtEveryLevel) {
  for (const std::string& gpu : builtin_gpu_names()) {
    const LaunchResult launch =
        run_builtin("copy", gpu, "elements=262144 gpu.l2.size=512KiB", {.exact = true}).launches.front();
    constexpr double kBytes = 1 << 20;
    EXPECT_EQ(std::tuple(launch.traffic.logical.read, launch.traffic.l1_l2.read, launch.traffic.l2_dram.read),
              std::tuple(kBytes, kBytes, kBytes))
        << gpu;
    EXPECT_EQ(launch.traffic.l1_l2.write, kBytes) << gpu;
    EXPECT_EQ(launch.traffic.l2_dram.write + static_cast<double>(launch.dirty_bytes_left), kBytes) << gpu;
  }
}

}  // namespace
}  // namespace memwarp::test
