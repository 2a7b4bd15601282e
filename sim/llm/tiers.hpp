#pragma once

#include <string>

#include "hwmodels/config/gpu_config.hpp"

namespace memwarp {

struct TierBytes {
  double gpu = 0;
  double host = 0;
  double ssd = 0;

  double total() const { return gpu + host + ssd; }
};

struct Placement {
  TierBytes kv_cache;
  TierBytes weights;
};

/// Fills each tier before the next, the cache first, for all of it is read at every step. `weights_from` is
/// the nearest tier that weights may use: "gpu", "host" or "ssd". What fits nowhere is an error.
Placement place(double kv_bytes, double weight_bytes, const std::string& weights_from,
                const GpuConfig& config);

/// A step that computes for `compute_us` and reads these bytes. With `overlaps`, every transfer runs
/// during the computing.
double step_time_us(double compute_us, const TierBytes& read, bool overlaps, const GpuConfig& config);

}  // namespace memwarp
