#include "hwmodels/l1/access_patterns.hpp"

namespace memwarp {

[[gnu::noinline]] const AccessPattern& AccessPatterns::look_up(Key key, const stream::Access& access,
                                                               const Instruction& instruction) {
  const std::span<const uint32_t> list(access.list, stream::list_words(access.form));
  uint32_t sum = 0;
  // With a count that is fixed, the loop is a few vector instructions.
  for (size_t first = 0; first < list.size(); first += kWarpSize) {
    for (uint32_t index = 0; index < kWarpSize; ++index) sum += list[first + index] * (2 * index * index + 1);
    sum = std::rotl(sum, 1);
  }
  const uint64_t hash = key.hash() + mix_bits(sum);
  std::unique_ptr<Entry>& entry = entries_[place_of(hash)];
  if (entry && entry->key == key && std::equal(list.begin(), list.end(), entry->list.begin()))
    return entry->pattern;

  const auto mark = static_cast<uint32_t>(hash);
  if (!list.empty() && std::exchange(seen_once_[place_of(hash)], mark) != mark) {
    analyse(access, instruction, unkept_);
    return unkept_;
  }
  if (!entry) entry = std::make_unique<Entry>();
  entry->key = key;
  std::ranges::copy(list, entry->list.begin());
  analyse(access, instruction, entry->pattern);
  return entry->pattern;
}

void AccessPatterns::analyse(const stream::Access& access, const Instruction& instruction,
                             AccessPattern& pattern) const {
  WarpAccess lanes{access.lanes, instruction.memory.bytes};
  const uint64_t shift = origin(access);
  for_each_bit(access.lanes, [&](int lane) { lanes.address[lane] = access.address(lane) - shift; });
  pattern.lane_count = std::popcount(access.lanes);
  pattern.sectors = 0;
  pattern.coalesced.line_count = 0;

  if (access.space == Space::kConstant) {
    // The constant cache serves one word at a time, as would memory with a single bank.
    constexpr BankLayout kConstantCache{.count = 1};
    lanes.bytes = std::min(lanes.bytes, kConstantCache.bytes);
    pattern.banks = bank_cost(lanes, kConstantCache);
    return;
  }
  lanes.same_word = same_word_rule(instruction.op, access.space);
  pattern.banks = bank_cost(lanes, banks_);
  if (access.space == Space::kShared) return;
  (request_kind(instruction.op) == Request::Kind::kRead ? coalesce_read : coalesce)(lanes, geometry_,
                                                                                    pattern.coalesced);
  pattern.lowest_line = pattern.highest_line = pattern.coalesced.line_slots[0].line;
  for (const LineAccess& line : pattern.coalesced.lines()) {
    pattern.sectors += count_sectors(line.sectors);
    pattern.lowest_line = std::min(pattern.lowest_line, line.line);
    pattern.highest_line = std::max(pattern.highest_line, line.line);
  }
}

}  // namespace memwarp
