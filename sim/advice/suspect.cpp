#include "sim/advice/suspect.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "sim/analysis/detail.hpp"

namespace memwarp {
namespace {

double warp_time(const Totals& totals) {
  return std::accumulate(totals.warp_time.values.begin(), totals.warp_time.values.end(), 0.0);
}

}  // namespace

Evidence::Evidence(const GpuConfig& gpu, const LaunchInfo& info, const LaunchCounts& found)
    : config(gpu), launch(info), counts(found), totals(add_up(info, found)) {}

std::vector<Witness> Evidence::witnesses(Space space) const {
  std::vector<Witness> all;
  for (size_t index = 0; index < counts.sites.size(); ++index) {
    const Site& site = counts.sites[index];
    if (site.space == space && !counts.samples[index].empty())
      all.push_back({site, launch.code.instructions[site.instruction], counts.tally.sites[index],
                     counts.samples[index]});
  }
  return all;
}

std::optional<double> Evidence::hot_slice_skew() const {
  const double busiest = busy_share(Busy::kBusiestL2Slice);
  if (busiest < kGlaringShare || busiest < kNotableSkew * busy_share(Busy::kL2)) return std::nullopt;
  return busiest / busy_share(Busy::kL2);
}

double Evidence::stall_share(WarpState state) const {
  return totals.all.warp_time[state] / std::max(warp_time(totals.all), 1.0);
}

SourceLine Evidence::hottest_line() const {
  return std::ranges::max_element(totals.by_line, {}, [](const auto& line) { return warp_time(line.second); })
      ->first;
}

Advice Evidence::at(const std::string& kind, SourceLine source) const {
  return {.kind = kind, .kernel = launch.kernel, .path = launch.code.files[source.file], .line = source.line};
}

Advice Evidence::at(const std::string& kind, const Witness& witness) const {
  Advice advice = at(kind, witness.instruction.source);
  advice.buffer = target_name(launch, witness.site, witness.samples.front());
  return advice;
}

const Witness& most(const std::vector<Witness>& witnesses, Counter counter) {
  return *std::ranges::max_element(witnesses, {},
                                   [&](const Witness& witness) { return witness.counts[counter]; });
}

int64_t lane_stride(const std::vector<WarpAccess>& samples) {
  std::map<int64_t, int> counts;
  int total = 0;
  for (const WarpAccess& sample : samples) {
    std::optional<uint64_t> previous;
    for_each_bit(sample.lanes, [&](int lane) {
      const uint64_t address = sample.address[lane];
      if (const uint64_t before = std::exchange(previous, address).value_or(address); before != address) {
        ++counts[std::abs(static_cast<int64_t>(address - before))];
        ++total;
      }
    });
  }
  const auto found =
      std::ranges::find_if(counts, [&](const auto& entry) { return 2 * entry.second > total; });
  return found == counts.end() ? 0 : found->first;
}

int resident_blocks(const GpuConfig& config, const LaunchInfo& launch) {
  return compute_occupancy(config.sm, block_demand(launch)).blocks;
}

}  // namespace memwarp
