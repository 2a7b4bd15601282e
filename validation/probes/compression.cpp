#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/half.hpp"
#include "kernels/data.hpp"
#include "sim/study/plan.hpp"
#include "validation/probes/probe.hpp"

namespace memwarp {
namespace {

constexpr uint64_t kElements = 1 << 20;

void fill_bf16_weights(const Buffer& buffer, uint64_t seed, double zero_byte_share) {
  std::vector<float> values(buffer.bytes / sizeof(uint16_t));
  fill_bell_shaped(values, seed, 0.02F);
  std::ranges::transform(values, buffer.as<uint16_t>().begin(), Bf16::narrow);
  for (uint64_t index = 0; index < buffer.bytes; ++index) {
    if (std::abs(signed_unit(random_bits(seed + 2, index))) < zero_byte_share)
      buffer.data[index] = std::byte{0};
  }
}

void fill(const Buffer& buffer, const std::string& pattern, uint64_t seed) {
  if (pattern.starts_with("bf16")) return fill_bf16_weights(buffer, seed, pattern == "bf16" ? 0 : 0.15);
  const std::span<float> values = buffer.as<float>();
  fill_pattern(values,
               pattern == "ones"                  ? "constant"
               : pattern == "zeros"               ? pattern
               : pattern == "three_quarters_zero" ? "sparse"
                                                  : "random",
               seed);
  const size_t run = pattern == "repeat_64" ? 16 : pattern == "repeat_128" ? 32 : 0;
  for (size_t index = 0; index < values.size(); ++index) {
    if (pattern == "half_zero" && index % 4 >= 2) values[index] = 0;
    if (run != 0) values[index] = values[index - index % run + index % 4];
  }
}

/// saxpy with x and y compressible and copied from the host.
LaunchResult run_saxpy(const GpuConfig& config, const std::string& pattern) {
  ResolvedWorkload saxpy = resolve_workload(
      {.workload = "saxpy", .settings = {{"elements", std::to_string(kElements)}, {"compressible", "x,y"}}});
  saxpy.build = [build = saxpy.build, pattern](const BuildContext& context) {
    Workload workload = build({context.memory, context.gpu, false});
    fill(*context.memory.find("x"), pattern, 1);
    fill(*context.memory.find("y"), pattern, 2);
    return workload;
  };
  return run_workload(saxpy, config, {.exact = true}).launches.front();
}

std::vector<std::string> patterns() {
  return {"zeros",     "ones",       "random", "half_zero",      "three_quarters_zero",
          "repeat_64", "repeat_128", "bf16",   "bf16_zero_bytes"};
}

}  // namespace

Probe compression_probe() {
  const auto predict = [](const GpuConfig& config, const ProbeInputs& inputs) {
    const Traffic traffic = run_saxpy(config, inputs.kernel).traffic;
    return std::vector{traffic.l2_dram.read / traffic.logical.read};
  };
  return {"compression", patterns(), {}, {"dram_read_share"}, predict, "", true};
}

Probe l2_compression_probe() {
  const auto predict = [](const GpuConfig& config, const ProbeInputs& inputs) {
    const LaunchResult launch = run_saxpy(config, inputs.kernel);
    return std::vector{launch.metric("lts__t_sectors_srcunit_tex_op_read.sum") * config.sector_bytes /
                       launch.traffic.logical.read};
  };
  return {"l2-compression", patterns(), {}, {"l2_read_share"}, predict, "", true};
}

}  // namespace memwarp
