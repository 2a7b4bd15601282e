#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "sim/llm/step.hpp"
#include "sim/study/plan.hpp"

namespace memwarp {

struct KernelCost {
  double time_us = 0;  ///< Without the gaps between launches.
  double energy_j = 0;
  double launches = 0;
  double weight_bytes = 0;
  double dram_bytes = 0;
};

struct TimedKernel {
  KernelCost cost;
  std::vector<std::string> warnings;
};

/// Finds what operations cost by simulating the library's kernels, each distinct one once.
///
/// A kernel that would take long is simulated at two smaller sizes, and its cost is continued in a straight
/// line.
class KernelCosts {
 public:
  struct Settings {
    std::string format;
    uint64_t group = 0;
    std::string kv_format;
    uint64_t context = 0;
  };

  /// `base` names the GPU and its settings.
  KernelCosts(Plan base, const ModelShape& shape, Settings settings, int sm_count);

  /// Returns what to give to cost() after simulate().
  size_t request(const Operation& operation);
  void simulate(const RunOptions& options, int threads);
  KernelCost cost(size_t request) const;

  const std::set<std::string>& warnings() const { return warnings_; }

 private:
  /// The cost is that of `large`, plus `beyond` times what that exceeds `small` by.
  struct TwoSizes {
    size_t small;
    size_t large;
    double beyond;
  };

  size_t add_case(const std::string& workload, const std::vector<Assignment>& settings);
  TwoSizes product(const Operation& operation);
  TwoSizes attention(const Operation& operation);
  TwoSizes elementwise(const Operation& operation);
  std::string tensor_format();

  Plan plan_;
  const ModelShape* shape_;
  Settings settings_;
  int sm_count_;
  std::vector<TwoSizes> requests_;
  std::vector<KernelCost> costs_;
  std::set<std::string> warnings_;
};

}  // namespace memwarp
