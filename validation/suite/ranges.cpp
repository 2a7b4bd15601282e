#include "validation/suite/ranges.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "common/error.hpp"

namespace memwarp {
namespace {

constexpr double kCoverage = 0.9;
constexpr size_t kFewestFamilies = 5;
/// A bound's typical miss is drawn towards that of all kernels, as if by this many more families.
constexpr double kPriorFamilies = 3;
/// A tie is between like times. Pairs that lie further apart differ in more, and so do their errors.
constexpr double kNearPairShare = 0.25;

/// The margin that would just hold one measured time.
struct TimeMiss {
  std::string family;
  std::string bound;
  double margin;
};
using TimeMisses = std::vector<TimeMiss>;

double share_apart(double a, double b) { return std::max(a, b) / std::min(a, b) - 1; }

double quantile_of(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const auto rank = static_cast<size_t>(std::ceil(share * static_cast<double>(values.size())));
  return values[std::clamp<size_t>(rank, 1, values.size()) - 1];
}

/// The further digits would be noise.
double to_permille(double share) { return std::ceil(1000 * share) / 1000; }

std::set<std::string> families_in(const TimeMisses& misses) {
  std::set<std::string> families;
  for (const TimeMiss& miss : misses) families.insert(miss.family);
  return families;
}

double mean_margin(const TimeMisses& misses) {
  double sum = 0;
  for (const TimeMiss& miss : misses) sum += miss.margin;
  return std::max(sum / static_cast<double>(misses.size()), kNoiseShare);
}

Margins typical_margins(const TimeMisses& misses) {
  std::map<std::string, TimeMisses> by_bound;
  for (const TimeMiss& miss : misses) by_bound[miss.bound].push_back(miss);
  Margins typical{mean_margin(misses)};
  for (const auto& [bound, own] : by_bound) {
    const auto families = static_cast<double>(families_in(own).size());
    typical.by_bound[bound] =
        std::lerp(typical.overall, mean_margin(own), families / (families + kPriorFamilies));
  }
  return typical;
}

/// Calls `visit` with each miss, and the margin that `derive` gives its bound from the other families.
template <class Visit>
void leave_each_family_out(const TimeMisses& misses, Margins (*derive)(const TimeMisses&), Visit visit) {
  for (const std::string& family : families_in(misses)) {
    TimeMisses others = misses;
    std::erase_if(others, [&](const TimeMiss& miss) { return miss.family == family; });
    const Margins margins = derive(others);
    for (const TimeMiss& miss : misses) {
      if (miss.family == family) visit(miss, margins.of(miss.bound));
    }
  }
}

/// One factor takes the typical misses to margins that hold kCoverage of a new family.
Margins covering_margins(const TimeMisses& misses) {
  std::vector<double> factors;
  leave_each_family_out(misses, typical_margins, [&](const TimeMiss& miss, double typical) {
    factors.push_back(miss.margin / typical);
  });
  // A family errs as one, so the allowance for a finite sample counts families.
  const auto families = static_cast<double>(families_in(misses).size());
  const double factor = quantile_of(factors, kCoverage * (families + 1) / families);
  Margins margins = typical_margins(misses);
  margins.overall = to_permille(factor * margins.overall);
  for (auto& [bound, margin] : margins.by_bound) margin = to_permille(factor * margin);
  return margins;
}

DerivedRanges::Check check_on_left_out(const TimeMisses& misses) {
  DerivedRanges::Check check;
  std::vector<double> half_widths;
  leave_each_family_out(misses, covering_margins, [&](const TimeMiss& miss, double margin) {
    check.held.add(miss.margin <= margin);
    half_widths.push_back((1 + margin - 1 / (1 + margin)) / 2);
  });
  check.median_half_width = quantile_of(half_widths, 0.5);
  return check;
}

TimeMisses misses_of(const CaseResults& kernels, const Quantity& time, std::string CaseResult::* bound) {
  TimeMisses misses;
  for (const CaseResult* kernel : kernels) {
    const Prediction& figure = kernel->figures.at(time.name);
    misses.push_back({kernel->family, kernel->*bound, share_apart(figure.predicted, figure.measured)});
  }
  return misses;
}

/// What two variants of a kernel have wrong in common cancels in their ratio. What is left turns their order
/// only if it is larger than their gap and against it, which half of such errors are.
double tie_share_of(const CaseResults& kernels) {
  std::vector<double> ratio_errors;
  for (const Quantity& time : {kColdTime, kWarmTime}) {
    for_each_family_pair(kernels, time, [&](const Prediction& a, const Prediction& b) {
      if (share_apart(a.predicted, b.predicted) <= kNearPairShare)
        ratio_errors.push_back(share_apart(a.predicted / b.predicted, a.measured / b.measured));
    });
  }
  if (ratio_errors.empty())
    throw InputError("--ranges: no family has two cases of like times, from which to tell what a tie is");
  return to_permille(std::max(quantile_of(ratio_errors, 2 * kCoverage - 1), kNoiseShare));
}

/// For the bounds that only probes have. Values are fitted to those, so they can only widen the overall
/// margin.
void add_bounds_of_probes(const TimeMisses& probes, Margins& margins) {
  std::map<std::string, std::vector<double>> by_bound;
  for (const TimeMiss& miss : probes) by_bound[miss.bound].push_back(miss.margin);
  for (const auto& [bound, own] : by_bound)
    margins.by_bound.emplace(bound, std::max(margins.overall, to_permille(quantile_of(own, kCoverage))));
}

DerivedRanges derive_for_gpu(const std::string& gpu, const CaseResults& results) {
  CaseResults probes;
  CaseResults kernels;
  for (const CaseResult* result : results) (result->is_probe() ? probes : kernels).push_back(result);
  const TimeMisses cold = misses_of(kernels, kColdTime, &CaseResult::cold_bound);
  const TimeMisses warm = misses_of(kernels, kWarmTime, &CaseResult::warm_bound);
  if (const size_t families = families_in(cold).size(); families < kFewestFamilies)
    throw InputError("--ranges needs {} families that are no probes, and {} has {}", kFewestFamilies, gpu,
                     families);
  const double tie_share = tie_share_of(kernels);
  DerivedRanges ranges{TimeErrors{gpu, kernels.front()->architecture, kernels.size(), tie_share,
                                  covering_margins(cold), covering_margins(warm)},
                       check_on_left_out(cold), check_on_left_out(warm)};
  add_bounds_of_probes(misses_of(probes, kColdTime, &CaseResult::cold_bound), ranges.errors.cold);
  add_bounds_of_probes(misses_of(probes, kWarmTime, &CaseResult::warm_bound), ranges.errors.warm);
  for (const Quantity& time : {kColdTime, kWarmTime}) {
    for_each_family_pair(kernels, time, [&](const Prediction& a, const Prediction& b) {
      if (share_apart(a.predicted, b.predicted) > tie_share) ranges.ordered_beyond_tie.add(is_in_order(a, b));
    });
  }
  return ranges;
}

}  // namespace

std::vector<DerivedRanges> derive_ranges(const std::vector<CaseResult>& results) {
  std::vector<DerivedRanges> all;
  for (const auto& [gpu, own] : results_by_gpu(results)) all.push_back(derive_for_gpu(gpu, own));
  if (all.empty()) throw InputError("--ranges needs the results of the suite's cases, and there are none");
  return all;
}

}  // namespace memwarp
