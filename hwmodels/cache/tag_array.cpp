#include "hwmodels/cache/tag_array.hpp"

#include <hwy/highway.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "common/error.hpp"

namespace memwarp {
namespace {

constexpr uint64_t kSetSalt = 1;

constexpr uint8_t rank_of(Retention retention) {
  return retention == Retention::kNormal ? 2 : retention == Retention::kEvictFirst ? 1 : 3;
}

uint8_t fingerprint_of(uint64_t line) {
  return std::max<uint8_t>(static_cast<uint8_t>(scatter(line) >> 56), 1);
}

/// A bit for each of the values that equals `wanted`.
[[gnu::always_inline]] inline uint32_t matching(const std::array<uint8_t, 16>& values, uint8_t wanted) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::FixedTag<uint8_t, 16> lanes;
  std::array<uint8_t, 8> bits{};
  hn::StoreMaskBits(lanes, hn::Eq(hn::LoadU(lanes, values.data()), hn::Set(lanes, wanted)), bits.data());
  return bits[0] | uint32_t{bits[1]} << 8;
}

[[noreturn, gnu::noinline]] void fail_victim(const std::string& policy, size_t position, size_t candidates) {
  throw InputError("the replacement policy '{}' chose victim {} of only {}", policy, position, candidates);
}

}  // namespace

TagArray::TagArray(uint64_t lines, int ways, PolicyName replacement)
    : ways_(static_cast<uint32_t>(std::clamp<uint64_t>(lines, 1, ways))),
      groups_per_set_(ceil_div(ways_, kGroupWays)),
      sets_(static_cast<uint32_t>(std::max<uint64_t>(lines / ways_, 1)), kSetSalt),
      groups_(size_t{sets_.bins()} * groups_per_set_),
      states_(capacity_lines()),
      lines_(capacity_lines()),
      policy_(&find_policy<ReplacementPolicy>(replacement)) {
  replacement_ = policy_->make();
}

TagArray TagArray::duplicate() const {
  TagArray copy(capacity_lines(), static_cast<int>(ways_), policy_->name);
  if (allocations_ == 0) return copy;
  std::ranges::copy(groups_.span(), copy.groups_.data());
  std::ranges::copy(states_.span(), copy.states_.data());
  std::ranges::copy(lines_.span(), copy.lines_.data());
  copy.replacement_ = replacement_->clone();
  copy.sizes_ = sizes_;
  copy.allocations_ = allocations_;
  return copy;
}

void TagArray::clear() {
  if (std::exchange(allocations_, 0) == 0) return;
  std::ranges::fill(groups_.span(), Group{});
  replacement_ = policy_->make();
  sizes_.clear();
}

inline TagArray::Set TagArray::set_of(uint64_t index, uint32_t ways) const {
  const size_t set = sets_.place(index).bin;
  const uint32_t groups = ceil_div(ways, kGroupWays);
  return {&groups_[set * groups], &states_[set * ways], &lines_[set * ways], ways, groups};
}

inline uint32_t TagArray::find_way(const Set& set, uint64_t line) {
  uint32_t group = 0;
  do {
    for (uint32_t found = matching(set.groups[group].fingerprints, fingerprint_of(line)); found != 0;
         found &= found - 1) {
      const uint32_t way = group * kGroupWays + std::countr_zero(found);
      if (set.lines[way].line == line) return way;
    }
  } while (++group < set.group_count);
  return kNoWay;
}

[[gnu::noinline]] CacheLine* TagArray::find(uint64_t index, uint64_t line) {
  const Set set = set_of(index, ways_);
  const uint32_t way = find_way(set, line);
  return way == kNoWay ? nullptr : &set.lines[way];
}

void TagArray::preload_way(uint64_t index, uint64_t line) const {
  if (ways_ != kGroupWays) return;
  const Set set = set_of(index, kGroupWays);
  const uint32_t found = matching(set.groups->fingerprints, fingerprint_of(line));
  const uint32_t ways = found != 0 ? found : matching(set.groups->ranks, 0);
  // Most policies evict the line with the lowest state.
  preload(
      &set.lines[ways != 0 ? std::countr_zero(ways) : oldest_state({set.states, kGroupWays}, low_bits(28))]);
}

CacheLine& TagArray::use(uint64_t index, uint64_t line, Retention retention, CacheLine& evicted) {
  // With the usual count of ways as a constant, no loop is left.
  return ways_ == kGroupWays ? use(set_of(index, kGroupWays), line, retention, evicted)
                             : use_any_ways(index, line, retention, evicted);
}

[[gnu::noinline]] CacheLine& TagArray::use_any_ways(uint64_t index, uint64_t line, Retention retention,
                                                    CacheLine& evicted) {
  return use(set_of(index, ways_), line, retention, evicted);
}

[[gnu::always_inline]] inline CacheLine& TagArray::use(const Set& set, uint64_t line, Retention retention,
                                                       CacheLine& evicted) {
  if (const uint32_t way = find_way(set, line); way != kNoWay) {
    set.groups[way / kGroupWays].ranks[way % kGroupWays] = rank_of(retention);
    set.states[way] = replacement_->on_hit(line, set.states[way]);
    return set.lines[way];
  }
  const uint32_t way = make_room(set);
  Group& group = set.groups[way / kGroupWays];
  if (group.ranks[way % kGroupWays] != 0 && set.lines[way].dirty != 0) evicted = set.lines[way];
  group.fingerprints[way % kGroupWays] = fingerprint_of(line);
  group.ranks[way % kGroupWays] = rank_of(retention);
  group.dirt[way % kGroupWays] = 0;
  set.states[way] = replacement_->on_insert(line);
  ++allocations_;
  return set.lines[way] = {.line = line};
}

[[gnu::always_inline]] inline uint32_t TagArray::make_room(const Set& set) {
  uint32_t group = 0;
  do {
    // The last group may have fewer ways than room for them.
    const uint32_t way =
        group * kGroupWays + std::countr_zero(matching(set.groups[group].ranks, 0) | 1U << kGroupWays);
    if (way < std::min(set.ways, (group + 1) * kGroupWays)) return way;
  } while (++group < set.group_count);

  // A line that is still being fetched starts anew, and the policy is asked again, once for each way at most.
  for (uint32_t tries = 1;; ++tries) {
    const uint32_t way = weakest_way(set);
    if (set.lines[way].fills == kNoItem || tries == set.ways) return way;
    set.groups[way / kGroupWays].ranks[way % kGroupWays] = rank_of(Retention::kNormal);
    set.states[way] = replacement_->on_insert(set.lines[way].line);
  }
}

[[gnu::always_inline]] inline uint32_t TagArray::ask_policy(std::span<uint32_t> states) {
  const size_t position = replacement_->choose_victim(states);
  if (position >= states.size()) [[unlikely]]
    fail_victim(policy_->name, position, states.size());
  return static_cast<uint32_t>(position);
}

[[gnu::always_inline]] inline uint32_t TagArray::weakest_way(const Set& set) {
  if (std::cmp_equal(std::popcount(matching(set.groups->ranks, set.groups->ranks[0])), set.ways))
    return ask_policy({set.states, set.ways});
  return weakest_of_mixed_ranks(set);
}

[[gnu::noinline]] uint32_t TagArray::weakest_of_mixed_ranks(Set set) {
  candidates_.clear();
  for (uint8_t rank = 1; candidates_.empty(); ++rank) {
    for (uint32_t group = 0; group < groups_per_set_; ++group)
      for_each_bit(matching(set.groups[group].ranks, rank),
                   [&](int way) { candidates_.add(group * kGroupWays + way); });
  }
  return choose_candidate(set);
}

uint32_t TagArray::choose_candidate(const Set& set) {
  const std::span<const uint32_t> ways = candidates_.items();
  candidate_states_.clear();
  for (const uint32_t way : ways) candidate_states_.add(set.states[way]);
  const std::span<uint32_t> states = candidate_states_.items();
  const uint32_t chosen = ways[ask_policy(states)];
  for (size_t index = 0; index < ways.size(); ++index) set.states[ways[index]] = states[index];
  return chosen;
}

CacheLine* TagArray::surplus(uint64_t index, double dirty_share, double partial_share) {
  const Set set = set_of(index, ways_);
  const auto partial = [&](uint32_t group) {
    return matching(set.groups[group].dirt, static_cast<uint8_t>(Dirt::kPartOfASector));
  };
  const auto dirty = [&](uint32_t group) {
    return partial(group) | matching(set.groups[group].dirt, static_cast<uint8_t>(Dirt::kWholeSectors));
  };
  const auto offers_if_over = [&](auto ways_of, double share) {
    int count = 0;
    for (uint32_t group = 0; group < set.group_count; ++group) count += std::popcount(ways_of(group));
    if (count <= std::max(share * ways_, 1.0)) return false;
    candidates_.clear();
    for (uint32_t group = 0; group < set.group_count; ++group)
      for_each_bit(ways_of(group), [&](int way) { candidates_.add(group * kGroupWays + way); });
    return true;
  };
  const bool is_over = offers_if_over(partial, partial_share) || offers_if_over(dirty, dirty_share);
  return is_over ? &set.lines[choose_candidate(set)] : nullptr;
}

std::optional<CacheLine> TagArray::resize(uint64_t index, uint64_t line, int sectors, int set_sectors) {
  const Set set = set_of(index, ways_);
  const uint32_t own = find_way(set, line);
  if (own == kNoWay) return std::nullopt;
  sizes_.resize(capacity_lines());
  const std::span<uint8_t> sizes(&sizes_[set.lines - lines_.data()], ways_);
  sizes[own] = static_cast<uint8_t>(sectors);
  if (std::accumulate(sizes.begin(), sizes.end(), 0) <= set_sectors) return std::nullopt;

  candidates_.clear();
  for (uint8_t rank = 1; rank <= rank_of(Retention::kEvictLast) && candidates_.empty(); ++rank) {
    for (uint32_t way = 0; way < ways_; ++way) {
      if (set.groups[way / kGroupWays].ranks[way % kGroupWays] == rank && way != own && sizes[way] != 0 &&
          set.lines[way].fills == kNoItem)
        candidates_.add(way);
    }
  }
  if (candidates_.empty()) return std::nullopt;
  const uint32_t victim = choose_candidate(set);
  Group& group = set.groups[victim / kGroupWays];
  sizes[victim] = group.fingerprints[victim % kGroupWays] = group.ranks[victim % kGroupWays] = 0;
  set_dirt(set.lines[victim], Dirt::kNone);
  return std::exchange(set.lines[victim], {});
}

}  // namespace memwarp
