#include "validation/probes/probe.hpp"
#include "validation/probes/probe_kernels.hpp"
#include "validation/probes/rig.hpp"

// The three probes that stream doubles, one to a thread. Each finds the rate at which blocks follow each
// other in the steady state. What is much larger than it needs to be for that is shrunk, and L2 with it.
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
double smallest_l2_bytes(const GpuConfig& config, double wave_bytes) {
  return std::max(2 * config.l2.partitions * wave_bytes, kMiB);
}

/// What the SMs can have written and not yet had acknowledged. The rate is steady only once that has built
/// up.
double queued_bytes(const GpuConfig& config, const ProbeInputs& inputs) {
  return inputs.kernel == "read" ? 0
                                 : 2.0 * config.sm.count * config.l1.max_writes_in_flight * config.line_bytes;
}

/// Writes that come only a little faster than DRAM takes them need longer than a shrunk probe to fill the
/// queues and be slowed down. In the end they are.
double sustainable(const GpuConfig& config, double gb_per_s) {
  return std::min(gb_per_s, config.dram.peak_gb_per_s() * (1 - config.dram.refresh_share));
}

std::vector<double> predict_stream(const GpuConfig& config, const ProbeInputs& inputs) {
  const HeldBlocks blocks(config, inputs, kStreamCarveoutPercent);
  const double arrays = inputs.kernel == "scale" ? 2 : 1;
  const double l2_bytes =
      std::min(smallest_l2_bytes(config, arrays * blocks.wave_bytes()), static_cast<double>(config.l2.size));
  Rig rig(config, l2_bytes / static_cast<double>(config.l2.size));
  const uint64_t first = blocks.covering(1.5 * l2_bytes / arrays + queued_bytes(config, inputs), 5);
  // Batches of writes make a mix of reads and writes uneven from wave to wave.
  const uint64_t last = first + blocks.covering(std::min(8 * kMiB, 96 * blocks.wave_bytes()),
                                                inputs.kernel == "scale" ? 14 : 6);
  const auto elements = static_cast<uint32_t>((last + 1) * blocks.threads);
  const Buffer& out = rig.allocate("out", elements * sizeof(double));
  const Buffer& in = rig.allocate("in", out.bytes);
  const Rig::Outcome outcome = rig.launch(
      "stream_" + inputs.kernel, blocks.request(last + 1, {Argument::pointer(out), Argument::pointer(in),
                                                           Argument::value("elements", elements)}));
  return {sustainable(config, arrays * blocks.block_bytes() / outcome.ns_per_block(first, last))};
}

std::vector<double> predict_l2_stream(const GpuConfig& config, const ProbeInputs& inputs) {
  const HeldBlocks blocks(config, inputs, kL2StreamCarveoutPercent);
  const auto l2_bytes = static_cast<double>(config.l2.size);
  const double full_bytes = std::min(inputs.numbers.at("array_kib") * 1024, 2 * l2_bytes);
  const double share = std::min(
      std::max(3 * kMiB / full_bytes, smallest_l2_bytes(config, blocks.wave_bytes()) / l2_bytes), 1.0);
  Rig rig(config, share);
  // The length is one more than a multiple of a warp, so a warp starts on a sector only in every fourth lap.
  const auto length = static_cast<uint32_t>(
      std::lround(full_bytes * share / kElementBytes / kWarpSize) * kWarpSize + kWarpSize + 1);
  const Buffer& array = rig.allocate("array", length * sizeof(double));
  const auto lap_bytes = static_cast<double>(array.bytes);
  // Each lap takes a line to one partition, at random. After these laps few lines still lack their copy.
  const double warm_laps =
      config.l2.partitions > 1 && inputs.kernel == "read" && full_bytes < 0.6 * l2_bytes ? 8 : 1;
  const auto l1_bytes = static_cast<double>(config.l1.size);
  const bool reads_hit_l1 = inputs.kernel == "read" && lap_bytes < 2 * l1_bytes;
  const uint64_t first = blocks.covering(warm_laps * lap_bytes + queued_bytes(config, inputs) +
                                             (reads_hit_l1 ? 2 * l1_bytes * config.sm.count : 0),
                                         4);
  const uint64_t last = first + blocks.covering((full_bytes > 1.5 * l2_bytes ? 1 : 4) * lap_bytes, 8);
  const std::vector<Argument> arguments{
      Argument::pointer(array), Argument::pointer(array), Argument::value("threads", UINT32_MAX),
      Argument::value("length", length), Argument::value("inverse", UINT32_MAX / length)};
  const double rate =
      blocks.block_bytes() /
      rig.launch("wrapped_" + inputs.kernel, blocks.request(last + 1, arguments)).ns_per_block(first, last);
  return {full_bytes > 1.5 * l2_bytes ? sustainable(config, rate) : rate};
}

std::vector<double> predict_launch(const GpuConfig& config, const ProbeInputs& inputs) {
  const uint32_t threads = inputs.whole("block_threads");
  const auto l2_bytes = static_cast<double>(config.l2.size);
  const double full_bytes = 2 * kElementBytes * inputs.numbers.at("elements");
  const double wave_bytes =
      2 * kElementBytes * config.sm.count *
      std::min<double>(config.sm.max_warps * kWarpSize, 1.0 * config.sm.max_blocks * threads);
  const double capped_bytes = std::min(full_bytes, std::max(2.5 * l2_bytes, 8 * wave_bytes));
  const double share = std::min(
      std::max(8 * wave_bytes / capped_bytes, smallest_l2_bytes(config, wave_bytes) / l2_bytes), 1.0);
  Rig rig(config, share);
  const auto elements = static_cast<uint32_t>(std::lround(capped_bytes * share / 2 / kElementBytes));
  const Buffer& a = rig.allocate("a", elements * sizeof(double));
  const Buffer& b = rig.allocate("b", a.bytes);
  const uint32_t blocks = ceil_div(elements, threads);
  const auto launch = [&](const Buffer& out, const Buffer& in) {
    return rig.launch("stream_scale", {{blocks},
                                       {threads},
                                       {Argument::pointer(out), Argument::pointer(in),
                                        Argument::value("elements", elements)}});
  };
  launch(a, b);
  const Rig::Outcome outcome = launch(b, a);
  const double blocks_left_out = std::ceil(inputs.numbers.at("elements") / threads) - blocks;
  const double added_ns =
      blocks_left_out > 0 ? blocks_left_out * outcome.ns_per_block(blocks / 3, blocks - 1) : 0;
  return {full_bytes / (1000 * outcome.result.time_us + added_ns + config.launch.gap_ns)};
}

Probe::Column threads_column() { return {"block_threads", 1, 1024, true}; }
Probe::Column blocks_column() { return {"blocks_per_sm", 1, 64, true}; }

}  // namespace

Probe stream_probe() {
  return {"stream",
          {"read", "write", "scale"},
          {threads_column(), blocks_column()},
          {"gb_per_s"},
          predict_stream,
          "block_threads"};
}

Probe l2_stream_probe() {
  return {"l2-stream",  {"read", "write"}, {threads_column(), blocks_column(), {"array_kib", 1, 1e9}},
          {"gb_per_s"}, predict_l2_stream, "array_kib"};
}

Probe launch_probe() {
  return {"launch",       {},        {{"elements", 1, 4e9, true}, threads_column()}, {"gb_per_s"},
          predict_launch, "elements"};
}

}  // namespace memwarp
