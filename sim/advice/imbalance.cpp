#include <fmt/format.h>
#include <algorithm>
#include <numeric>
#include <vector>

#include "sim/advice/suspect.hpp"

namespace memwarp {
namespace {

/// The busiest unit's load over the mean.
double skew(const std::vector<double>& loads) {
  const double total = std::accumulate(loads.begin(), loads.end(), 0.0);
  return total == 0 ? 1 : std::ranges::max(loads) * static_cast<double>(loads.size()) / total;
}

}  // namespace

std::vector<Suspect> find_imbalance(const Evidence& evidence) {
  const double channel_skew = skew(evidence.counts.activity.total.channels);
  const bool in_dram =
      channel_skew >= kNotableSkew && channel_skew * evidence.busy_share(Busy::kDram) >= kGlaringShare;
  const std::optional<double> hot_skew = in_dram ? channel_skew : evidence.hot_slice_skew();
  const std::vector<Witness> witnesses = evidence.witnesses(Space::kGlobal);
  if (witnesses.empty() || !hot_skew) return {};

  // A hot spot is most likely where atomics meet.
  std::vector<Witness> atomics;
  std::ranges::copy_if(witnesses, std::back_inserter(atomics),
                       [](const Witness& witness) { return witness.instruction.op == OpClass::kAtomic; });
  Advice advice = evidence.at("channel_imbalance",
                              in_dram ? most(witnesses, Counter::kDramReadBytes)
                                      : most(atomics.empty() ? witnesses : atomics, Counter::kL2Requests));
  advice.text = fmt::format(
      "The busiest {} has {:.1f} times the mean load, and the others wait for it. Spread the accesses to "
      "'{}' over more addresses{}.",
      in_dram ? "DRAM channel" : "L2 slice", *hot_skew, advice.buffer,
      in_dram || atomics.empty() ? "" : ", or add up within each block first");
  return {{advice, [](Remedy& remedy) { remedy.what_if.balanced = true; }}};
}

}  // namespace memwarp
