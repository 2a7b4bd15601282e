#include "sim/analysis/warp_view.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <set>

#include "hwmodels/l1/banks.hpp"
#include "hwmodels/l1/coalescer.hpp"

namespace memwarp {

WarpCost cost_of(const WarpAccess& access, Space space, const GpuConfig& config) {
  const BankCost banks = bank_cost(access, config.sm.banks());
  std::set<uint64_t> distinct;
  for_each_bit(access.lanes, [&](int lane) { distinct.insert(access.address[lane]); });
  WarpCost cost{.wavefronts = banks.wavefronts,
                .conflicts = banks.conflicts,
                .distinct_bytes = static_cast<int>(distinct.size()) * access.bytes};
  if (access.lanes == 0) return cost;
  if (space == Space::kShared) {
    cost.efficiency_pct = 100.0 * (cost.wavefronts - cost.conflicts) / cost.wavefronts;
    return cost;
  }
  CoalescedAccess coalesced;
  coalesce(access, config.geometry(), coalesced);
  cost.lines = coalesced.line_count;
  for (const LineAccess& line : coalesced.lines()) cost.sectors += count_sectors(line.sectors);
  cost.fewest_sectors = ceil_div(cost.distinct_bytes, config.sector_bytes);
  cost.efficiency_pct = 100.0 * cost.distinct_bytes / (cost.sectors * config.sector_bytes);
  return cost;
}

nlohmann::ordered_json warp_view(const WarpAccess& access, Space space, const GpuConfig& config) {
  uint64_t lowest = ~uint64_t{0};
  for_each_bit(access.lanes, [&](int lane) { lowest = std::min(lowest, access.address[lane]); });
  const uint64_t origin =
      lowest - lowest % std::lcm<uint64_t>(config.line_bytes, config.sm.banks().row_bytes());
  nlohmann::ordered_json offsets(kWarpSize, nullptr);
  for_each_bit(access.lanes, [&](int lane) { offsets[lane] = access.address[lane] - origin; });
  const WarpCost cost = cost_of(access, space, config);
  return {{"space", space_name(space)},
          {"bytes", access.bytes},
          {"requests", 1},
          {"sectors", cost.sectors},
          {"lines", cost.lines},
          {"wavefronts", cost.wavefronts},
          {"bank_conflicts", cost.conflicts},
          {"efficiency_pct", cost.efficiency_pct},
          {"sector_bytes", config.sector_bytes},
          {"line_bytes", config.line_bytes},
          {"banks", config.sm.shared_banks},
          {"bank_bytes", config.sm.bank_bytes},
          {"origin", origin},
          {"offsets", offsets}};
}

std::string_view space_name(Space space) {
  return std::array{"global", "shared", "local", "constant", "generic"}[static_cast<size_t>(space)];
}

}  // namespace memwarp
