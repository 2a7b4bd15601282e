#include <fmt/format.h>

#include "validation/probes/probe.hpp"
#include "validation/probes/probe_kernels.hpp"
#include "validation/probes/rig.hpp"

// The three probes that stream doubles, one to a thread. Two of them were measured on launches so long that
// only the steady state counts. That is what a longer launch adds to a shorter one. A launch's
// overhead depends on the launch before it, so the shorter one is made twice.
namespace memwarp {
namespace {

using ptx::Argument;

constexpr double kMiB = 1 << 20;
constexpr double kElementBytes = sizeof(double);

/// Blocks that are held to `blocks_per_sm` by their shared memory.
struct HeldBlocks {
  HeldBlocks(const GpuConfig& config, const ProbeInputs& inputs, int carveout)
      : threads(inputs.whole("block_threads")), carveout_percent(carveout) {
    const auto resident = [&] {
      return compute_occupancy(config.sm, {static_cast<int>(threads), 0, shared_bytes, carveout_percent})
          .blocks;
    };
    while (std::cmp_greater(resident(), inputs.whole("blocks_per_sm"))) shared_bytes += kSharedStepBytes;
    wave = std::max<uint64_t>(resident(), 1) * config.sm.count;
  }

  double block_bytes() const { return threads * kElementBytes; }
  double wave_bytes() const { return static_cast<double>(wave) * block_bytes(); }
  /// The blocks, in whole waves, that cover `bytes` of an array.
  uint64_t covering(double bytes, double min_waves) const {
    return wave * static_cast<uint64_t>(std::max(std::ceil(bytes / wave_bytes()), min_waves));
  }

  ptx::LaunchRequest request(uint64_t blocks, std::vector<Argument> arguments) const {
    return {{static_cast<uint32_t>(blocks)}, {threads}, std::move(arguments), shared_bytes, carveout_percent};
  }

  uint32_t threads;
  int carveout_percent;
  uint64_t shared_bytes = 0;
  uint64_t wave = 0;
};

/// An L2 that holds what is in flight several times over behaves like any larger one.
double smallest_l2_share(const GpuConfig& config, double wave_bytes) {
  return std::max(2 * config.l2.partitions * wave_bytes, kMiB) / static_cast<double>(config.l2.size);
}

/// What the SMs can have written and not yet had acknowledged. The rate is steady only once that has built
/// up.
double queued_bytes(const GpuConfig& config, const ProbeInputs& inputs) {
  return inputs.kernel == "read" ? 0
                                 : 2.0 * config.sm.count * config.l1.max_writes_in_flight * config.line_bytes;
}

/// What the longer launch adds at least, so that the chance in how two launches end counts for little.
double steady_bytes(const GpuConfig& config, const HeldBlocks& blocks) {
  return std::min(std::clamp(2 * static_cast<double>(config.l2.size), 8 * kMiB, 48 * kMiB),
                  96 * blocks.wave_bytes());
}

double steady_gb_per_s(const std::vector<LaunchResult>& launches, double bytes_per_block) {
  return bytes_per_block * added_by_last(launches, "launch__grid_size") /
         added_by_last(launches, "gpu__time_duration.sum");
}

double stream_arrays(const ProbeInputs& inputs) { return inputs.kernel == "scale" ? 2 : 1; }

std::vector<Argument> stream_arguments(const Buffer& out, const Buffer& in) {
  return {Argument::pointer(out), Argument::pointer(in),
          Argument::value("elements", static_cast<uint32_t>(out.bytes / sizeof(double)))};
}

std::vector<double> predict_stream(const GpuConfig& config, const ProbeInputs& inputs) {
  const HeldBlocks blocks(config, inputs, kStreamCarveoutPercent);
  const auto cache_bytes = static_cast<double>(config.l2.size + config.l3.size);
  const uint64_t shorter = blocks.covering(queued_bytes(config, inputs), 4);
  // Batches of writes make a mix of reads and writes uneven from wave to wave.
  const uint64_t added = blocks.covering(steady_bytes(config, blocks), inputs.kernel == "scale" ? 14 : 6);
  const auto launches = run_probe(config, "stream_" + inputs.kernel, [&](DeviceMemory& memory) {
    std::vector<ptx::LaunchRequest> requests;
    const auto add_on_new_arrays = [&](ptx::LaunchRequest request) {
      const uint64_t bytes = request.grid.count() * request.block.count() * sizeof(double);
      const Buffer& out = memory.allocate(fmt::format("out{}", requests.size()), bytes);
      request.arguments = stream_arguments(out, memory.allocate(fmt::format("in{}", requests.size()), bytes));
      requests.push_back(std::move(request));
    };
    // Writes reach DRAM at their steady rate only once L2 is full of them.
    constexpr uint32_t kFillingThreads = 256;
    const double filling_elements = 1.25 * cache_bytes / stream_arrays(inputs) / kElementBytes;
    if (inputs.kernel != "read")
      add_on_new_arrays(
          {{static_cast<uint32_t>(std::ceil(filling_elements / kFillingThreads))}, {kFillingThreads}});
    for (const uint64_t count : {shorter, shorter, shorter + added})
      add_on_new_arrays(blocks.request(count, {}));
    return requests;
  });
  return {steady_gb_per_s(launches, stream_arrays(inputs) * blocks.block_bytes())};
}

Miniature stream_miniature(const GpuConfig& config, const ProbeInputs& inputs) {
  const double wave_bytes =
      stream_arrays(inputs) * HeldBlocks(config, inputs, kStreamCarveoutPercent).wave_bytes();
  return shrink(config, inputs, smallest_l2_share(config, wave_bytes));
}

/// Past twice the caches' size, everything misses.
double wrapped_bytes(const GpuConfig& config, const ProbeInputs& inputs) {
  return std::min(inputs.numbers.at("array_kib") * 1024,
                  2 * static_cast<double>(config.l2.size + config.l3.size));
}

std::vector<double> predict_l2_stream(const GpuConfig& config, const ProbeInputs& inputs) {
  const HeldBlocks blocks(config, inputs, kL2StreamCarveoutPercent);
  // The length is one more than a multiple of a warp, so a warp starts on a sector only in every fourth lap.
  const auto length = static_cast<uint32_t>(
      std::lround(wrapped_bytes(config, inputs) / kElementBytes / kWarpSize) * kWarpSize + kWarpSize + 1);
  const double lap_bytes = length * kElementBytes;
  const double l2_sizes = lap_bytes / static_cast<double>(config.l2.size);
  const bool reads = inputs.kernel == "read";
  // Each lap takes a line to one partition, at random. After these laps few lines still lack their copy.
  const double warm_laps = config.l2.partitions > 1 && reads && l2_sizes < 0.6 ? 6 : 1;
  const auto l1_bytes = static_cast<double>(config.l1.size);
  const double l1_warm_up_bytes = reads && lap_bytes < 2 * l1_bytes ? 2 * l1_bytes * config.sm.count : 0;
  // A launch starts at the array's start, so the one before it must end with a whole lap.
  const auto in_whole_laps = [&](double bytes) {
    return static_cast<uint64_t>(std::ceil(std::ceil(bytes / lap_bytes) * length / blocks.threads));
  };
  const uint64_t shorter =
      in_whole_laps(std::max(queued_bytes(config, inputs) + l1_warm_up_bytes, 4 * blocks.wave_bytes()));
  const double period_bytes = (l2_sizes > 1.5 ? 1 : 4) * lap_bytes;
  const uint64_t added =
      blocks.covering(std::ceil(steady_bytes(config, blocks) / period_bytes) * period_bytes, 8);
  const auto launches = run_probe(config, "wrapped_" + inputs.kernel, [&](DeviceMemory& memory) {
    const Buffer& array = memory.allocate("array", length * sizeof(double));
    const std::vector<Argument> arguments{
        Argument::pointer(array), Argument::pointer(array), Argument::value("threads", UINT32_MAX),
        Argument::value("length", length), Argument::value("inverse", UINT32_MAX / length)};
    return std::vector{blocks.request(in_whole_laps(warm_laps * lap_bytes), arguments),
                       blocks.request(shorter, arguments), blocks.request(shorter, arguments),
                       blocks.request(shorter + added, arguments)};
  });
  return {steady_gb_per_s(launches, blocks.block_bytes())};
}

Miniature l2_stream_miniature(const GpuConfig& config, const ProbeInputs& inputs) {
  const double wave_bytes = HeldBlocks(config, inputs, kL2StreamCarveoutPercent).wave_bytes();
  return shrink(config, inputs,
                std::max(3 * kMiB / wrapped_bytes(config, inputs), smallest_l2_share(config, wave_bytes)),
                "array_kib");
}

std::vector<double> predict_launch(const GpuConfig& config, const ProbeInputs& inputs) {
  const uint32_t threads = inputs.whole("block_threads");
  const uint64_t elements = inputs.whole("elements");
  const auto launches = run_probe(config, "stream_scale", [&](DeviceMemory& memory) {
    const Buffer& a = memory.allocate("a", elements * sizeof(double));
    const Buffer& b = memory.allocate("b", a.bytes);
    const Dim3 grid{static_cast<uint32_t>(ceil_div<uint64_t>(elements, threads))};
    return std::vector<ptx::LaunchRequest>{{grid, {threads}, stream_arguments(a, b)},
                                           {grid, {threads}, stream_arguments(b, a)}};
  });
  return {2 * kElementBytes * static_cast<double>(elements) /
          (1000 * launches.back().time_us + config.launch.gap_ns)};
}

Probe::Column threads_column() { return {"block_threads", 1, 1024, true}; }
Probe::Column blocks_column() { return {"blocks_per_sm", 1, 64, true}; }

}  // namespace

Probe stream_probe() {
  return {.name = "stream",
          .kernels = {"read", "write", "scale"},
          .inputs = {threads_column(), blocks_column()},
          .outputs = {"gb_per_s"},
          .predict = predict_stream,
          .axis = "block_threads",
          .miniature = stream_miniature};
}

Probe l2_stream_probe() {
  return {.name = "l2-stream",
          .kernels = {"read", "write"},
          .inputs = {threads_column(), blocks_column(), {"array_kib", 1, 1e9}},
          .outputs = {"gb_per_s"},
          .predict = predict_l2_stream,
          .axis = "array_kib",
          .miniature = l2_stream_miniature};
}

Probe launch_probe() {
  return {"launch",       {},        {{"elements", 1, 4e9, true}, threads_column()}, {"gb_per_s"},
          predict_launch, "elements"};
}

}  // namespace memwarp
