#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "kernels/formats/stored_format.hpp"
#include "sim/llm/step.hpp"
#include "sim/study/plan.hpp"

namespace memwarp {

struct KernelCost {
  double time_us = 0;  ///< Without the gaps between launches.
  double energy_j = 0;
  double launches = 0;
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
  /// `base` names the GPU and its settings.
  KernelCosts(Plan base, const GpuConfig& config, std::string kv_format);

  /// Returns what to give to cost() after simulate(). `format` is that of a product's matrices.
  size_t request(const Operation& operation, const StoredFormat& format = {});
  void simulate(const RunOptions& options, int threads);
  KernelCost cost(size_t request) const;

  const std::set<std::string>& warnings() const { return warnings_; }

 private:
  /// The cost is that of `large`, plus `beyond` times what that exceeds `small` by, and all that by `factor`.
  struct TwoSizes {
    size_t small;
    size_t large;
    double beyond = 0;
    double factor = 1;
  };

  size_t add_case(const std::string& workload, const std::vector<Assignment>& settings);
  TwoSizes product(const Operation& operation, const StoredFormat& format);
  TwoSizes few_vectors(uint64_t rows, const Operation& operation, const StoredFormat& format);
  TwoSizes many_vectors(uint64_t rows, const Operation& operation, const StoredFormat& format);
  TwoSizes attention(const Operation& operation);
  TwoSizes prompt_attention(const Operation& operation);
  TwoSizes elementwise(const Operation& operation);
  std::string tensor_format(const StoredFormat& format);

  Plan plan_;
  std::string kv_format_;
  uint64_t sm_count_;
  int architecture_;
  std::vector<TwoSizes> requests_;
  std::vector<KernelCost> costs_;
  std::set<std::string> warnings_;
};

}  // namespace memwarp
