#include "validation/probes/probe.hpp"
#include "validation/probes/probe_kernels.hpp"
#include "validation/probes/rig.hpp"

namespace memwarp {
namespace {

constexpr uint32_t kTimedLoads = 8192;
/// Of a cycle that is this many times L2's size, no line lasts for a lap.
constexpr double kAllMissesSizes = 3;

double cycle_bytes(const GpuConfig& config, const ProbeInputs& inputs) {
  return std::min(inputs.numbers.at("buffer_kib") * 1024,
                  kAllMissesSizes * static_cast<double>(config.l2.size + config.l3.size));
}

std::vector<double> predict_latency(const GpuConfig& config, const ProbeInputs& inputs) {
  const double bytes = cycle_bytes(config, inputs);
  const uint64_t lines = std::max<uint64_t>(std::llround(bytes / kChaseLineBytes), 1);
  const uint64_t lap = round_up<uint64_t>(lines + 1, 32);
  const uint64_t l1_warm_up = std::min(lap, round_up<uint64_t>(2 * config.l1.size / kChaseLineBytes, 32));
  const bool all_miss = bytes < inputs.numbers.at("buffer_kib") * 1024;
  const auto launches = run_probe(config, "chase", [&](DeviceMemory& memory) {
    const Buffer& cycle = memory.allocate("cycle", lines * kChaseLineBytes);
    link_lines(cycle.as<uint64_t>(), cycle.address);
    // Each launch goes on from where the one before stopped.
    const Buffer& place = memory.allocate("place", sizeof(uint64_t));
    place.as<uint64_t>()[0] = cycle.address;
    const auto chase = [&](uint64_t loads) {
      return ptx::LaunchRequest{{1},
                                {1},
                                {ptx::Argument::pointer(place), ptx::Argument::pointer(place),
                                 ptx::Argument::value("loads", static_cast<uint32_t>(loads))},
                                0,
                                0};
    };
    return std::vector{chase(all_miss ? l1_warm_up : lap), chase(l1_warm_up),
                       chase(l1_warm_up + kTimedLoads)};
  });
  return {added_by_last(launches, "sm__cycles_elapsed.max") / kTimedLoads};
}

Miniature latency_miniature(const GpuConfig& config, const ProbeInputs& inputs) {
  constexpr double kLargestBytes = 6 << 20;
  return shrink(config, inputs, kLargestBytes / cycle_bytes(config, inputs), "buffer_kib");
}

}  // namespace

Probe latency_probe() {
  return {.name = "latency",
          .inputs = {{"buffer_kib", 0.125, 1e9}},
          .outputs = {"cycles_per_load"},
          .predict = predict_latency,
          .axis = "buffer_kib",
          .miniature = latency_miniature};
}

}  // namespace memwarp
