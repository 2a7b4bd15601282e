#include "sim/llm/tiers.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"

namespace memwarp {

Placement place(double kv_bytes, double weight_bytes, const std::string& weights_from,
                const GpuConfig& config) {
  TierBytes room{static_cast<double>(config.dram.size), static_cast<double>(config.host.size),
                 static_cast<double>(config.ssd.size)};
  const auto take = [&](double bytes) {
    TierBytes taken;
    for (const auto tier : {&TierBytes::gpu, &TierBytes::host, &TierBytes::ssd}) {
      taken.*tier = std::min(bytes, room.*tier);
      room.*tier -= taken.*tier;
      bytes -= taken.*tier;
    }
    if (bytes > 0)
      throw InputError("{} of the model fits neither the GPU, the host nor the SSD. Raise gpu.ssd.size",
                       format_bytes(bytes));
    return taken;
  };
  Placement placement{take(kv_bytes)};
  if (weights_from != "gpu") room.gpu = 0;
  if (weights_from == "ssd") room.host = 0;
  placement.weights = take(weight_bytes);
  return placement;
}

double step_time_us(double compute_us, const TierBytes& read, bool overlaps, const GpuConfig& config) {
  const auto us = [](double bytes, double gb_per_s) { return bytes / gb_per_s / 1000; };
  const double link = config.host_link_gb_per_s;
  if (overlaps)
    return std::max({compute_us, us(read.host + read.ssd, link), us(read.host, config.host.gb_per_s),
                     us(read.ssd, config.ssd.gb_per_s)});
  return compute_us + us(read.host, std::min(link, config.host.gb_per_s)) +
         us(read.ssd, std::min(link, config.ssd.gb_per_s));
}

}  // namespace memwarp
