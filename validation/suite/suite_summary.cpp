#include "validation/suite/suite_summary.hpp"

#include <algorithm>
#include <cmath>

namespace memwarp {
namespace {

SuiteSummary::Errors errors_in(const CaseResults& results, const Quantity& quantity) {
  SuiteSummary::Errors errors{quantity};
  for (const CaseResult* result : results) {
    const auto figure = result->figures.find(quantity.name);
    if (figure == result->figures.end()) continue;
    const double error = std::abs(figure->second.error());
    errors.close.add(error <= SuiteSummary::kCloseEnough);
    errors.mean += (error - errors.mean) / static_cast<double>(errors.close.trials);
    if (error > errors.worst) std::tie(errors.worst, errors.worst_id) = std::tie(error, result->id);
  }
  if (!quantity.is_time()) return errors;
  for_each_family_pair(results, quantity, [&](const Prediction& a, const Prediction& b) {
    const auto [shorter, longer] = std::minmax(a.measured, b.measured);
    if (longer >= (1 + SuiteSummary::kClearlyApart) * shorter) errors.ordered_pairs.add(is_in_order(a, b));
  });
  return errors;
}

SuiteSummary summary_of(const CaseResults& results, const std::string& suite) {
  SuiteSummary summary{results.front()->gpu, suite};
  for (const Quantity& quantity : kQuantities) {
    if (auto errors = errors_in(results, quantity); errors.close.trials != 0)
      summary.errors.push_back(std::move(errors));
  }
  for (const CaseResult* result : results) {
    if (!result->measured_stall.empty())
      summary.largest_stall.add(result->predicted_stall == result->measured_stall);
  }
  return summary;
}

}  // namespace

std::map<std::string, CaseResults> results_by_gpu(const std::vector<CaseResult>& results) {
  std::map<std::string, CaseResults> by_gpu;
  for (const CaseResult& result : results) {
    if (result.error.empty()) by_gpu[result.gpu].push_back(&result);
  }
  return by_gpu;
}

void for_each_family_pair(const CaseResults& results, const Quantity& time,
                          const std::function<void(const Prediction&, const Prediction&)>& visit) {
  for (auto a = results.begin(); a != results.end(); ++a) {
    for (auto b = results.begin(); b != a; ++b) {
      if ((*a)->family == (*b)->family && (*a)->suite == (*b)->suite)
        visit((*a)->figures.at(time.name), (*b)->figures.at(time.name));
    }
  }
}

bool is_in_order(const Prediction& a, const Prediction& b) {
  return (a.predicted - b.predicted) * (a.measured - b.measured) > 0;
}

std::vector<SuiteSummary> summarise_suites(const std::vector<CaseResult>& results) {
  std::vector<SuiteSummary> summaries;
  for (auto& [gpu, own] : results_by_gpu(results)) {
    std::vector<std::string> suites;
    for (const CaseResult* result : own) {
      if (std::ranges::count(suites, result->suite) == 0) suites.push_back(result->suite);
    }
    for (const std::string& suite : suites) {
      CaseResults in_suite = own;
      std::erase_if(in_suite, [&](const CaseResult* result) { return result->suite != suite; });
      summaries.push_back(summary_of(in_suite, suite));
    }
    std::erase(suites, kProbeSuite);
    std::erase_if(own, std::mem_fn(&CaseResult::is_probe));
    if (suites.size() > 1) summaries.push_back(summary_of(own, SuiteSummary::kRealKernels));
  }
  return summaries;
}

}  // namespace memwarp
