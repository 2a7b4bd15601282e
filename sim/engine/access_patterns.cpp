#include "sim/engine/access_patterns.hpp"

namespace memwarp {

void AccessPatterns::analyse(const stream::Access& access, const Instruction& instruction,
                             AccessPattern& pattern) const {
  WarpAccess lanes{access.lanes, instruction.memory.bytes};
  const uint64_t shift = origin(access);
  for_each_bit(access.lanes, [&](int lane) { lanes.address[lane] = access.address(lane) - shift; });
  pattern.lane_count = std::popcount(access.lanes);
  pattern.sectors = 0;

  pattern.coalesced.line_count = 0;

  if (access.space == Space::kConstant) {
    // The constant cache serves one address at a time, as would memory with a single bank.
    lanes.bytes = std::min(lanes.bytes, kBankBytes);
    pattern.banks = bank_cost(lanes, 1);
    return;
  }
  const bool serialised = access.space == Space::kShared && instruction.op == OpClass::kAtomic;
  pattern.banks =
      bank_cost(lanes, config_->sm.shared_banks, serialised ? SameWord::kSerialised : SameWord::kShared);
  if (access.space == Space::kShared) return;
  coalesce(lanes, geometry_, pattern.coalesced);
  for (const LineAccess& line : pattern.coalesced.lines()) pattern.sectors += count_sectors(line.sectors);
}

}  // namespace memwarp
