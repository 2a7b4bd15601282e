#include "validation/probes/probe.hpp"

namespace memwarp {

const std::vector<Probe>& all_probes() {
  static const std::vector<Probe> probes{latency_probe(),       l1_strides_probe(), stream_probe(),
                                         l2_stream_probe(),     launch_probe(),     compression_probe(),
                                         l2_compression_probe()};
  return probes;
}

}  // namespace memwarp
