#pragma once

#include <functional>

#include "validation/suite/case_results.hpp"

namespace memwarp {

using CaseResults = std::vector<const CaseResult*>;

/// How many of some trials went right.
struct Score {
  size_t right = 0;
  size_t trials = 0;

  void add(bool is_right) {
    right += is_right ? 1 : 0;
    ++trials;
  }
  double share() const { return static_cast<double>(right) / static_cast<double>(trials); }
};

/// The errors of one GPU on one suite.
struct SuiteSummary {
  /// Stands for all suites but the probes.
  static constexpr const char* kRealKernels = "real kernels";
  static constexpr double kCloseEnough = 0.12;
  /// Measured times that differ by this share have a clear order.
  static constexpr double kClearlyApart = 0.1;

  struct Errors {
    Quantity quantity;
    double mean = 0;  ///< Of the absolute errors, as is the worst.
    double worst = 0;
    std::string worst_id;
    Score close;
    Score ordered_pairs;  ///< Of times, within a family.
  };

  std::string gpu;
  std::string suite;
  std::vector<Errors> errors;  ///< Of the quantities that were measured.
  Score largest_stall;
};

/// The results that have figures, by their GPU.
std::map<std::string, CaseResults> results_by_gpu(const std::vector<CaseResult>& results);
/// Calls `visit` with the two figures of each pair of cases within a family.
void for_each_family_pair(const CaseResults& results, const Quantity& time,
                          const std::function<void(const Prediction&, const Prediction&)>& visit);
bool is_in_order(const Prediction& a, const Prediction& b);

/// For each GPU, its suites in the order of their first cases, and then the real kernels if they are of
/// several.
std::vector<SuiteSummary> summarise_suites(const std::vector<CaseResult>& results);

}  // namespace memwarp
