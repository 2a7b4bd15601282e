#include "validation/probes/probe.hpp"

namespace memwarp {

Miniature shrink(GpuConfig config, ProbeInputs inputs, double share, const std::string& size) {
  if (share >= 1) return {std::move(config), std::move(inputs)};
  // Sets are whole, so a slice's size is rounded to the nearest count of them.
  const auto set_bytes = static_cast<double>(config.l2.slices) * config.l2.ways * config.line_bytes;
  const auto full_bytes = static_cast<double>(config.l2.size);
  const double bytes = std::max(std::round(full_bytes * share / set_bytes), 1.0) * set_bytes;
  config.l2.size = static_cast<uint64_t>(bytes);
  if (!size.empty()) inputs.numbers.at(size) *= bytes / full_bytes;
  return {std::move(config), std::move(inputs)};
}

const std::vector<Probe>& all_probes() {
  static const std::vector<Probe> probes{latency_probe(),       l1_strides_probe(), stream_probe(),
                                         l2_stream_probe(),     launch_probe(),     compression_probe(),
                                         l2_compression_probe()};
  return probes;
}

}  // namespace memwarp
