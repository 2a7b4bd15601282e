#pragma once

#include "sim/llm/kernel_costs.hpp"

namespace memwarp {

/// What the kernels of a plan cost when an earlier command timed them. A cost has one of a fixed count of
/// files in the cache folder, and replaces whatever other cost was there.
class CostCache {
 public:
  CostCache(const Plan& plan, const RunOptions& options);

  std::optional<TimedKernel> find(size_t point) const;
  void keep(size_t point, const TimedKernel& kernel) const;

 private:
  fs::path path_of(size_t point) const;

  std::vector<std::string> keys_;
};

}  // namespace memwarp
