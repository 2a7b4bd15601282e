#include "hwmodels/cache/tag_array.hpp"

#include <algorithm>

namespace memwarp {
namespace {

/// Shifts a line's age so that a whole class of lines is evicted before, or after, the others.
constexpr uint64_t kRetentionBias = uint64_t{1} << 60;
constexpr uint64_t kSetSalt = 1;

}  // namespace

TagArray::TagArray(uint64_t lines, int ways)
    : ways_(static_cast<uint32_t>(std::clamp<uint64_t>(lines, 1, ways))),
      sets_(static_cast<uint32_t>(std::max<uint64_t>(lines / ways_, 1)), kSetSalt),
      fingerprints_(capacity_lines()),
      last_use_(capacity_lines()),
      lines_(capacity_lines()),
      clock_(2 * kRetentionBias) {}

int64_t TagArray::find_slot(size_t first, uint64_t line) const {
  const uint32_t wanted = fingerprint(line);
  const uint32_t* tags = &fingerprints_[first];
  // Without an early exit the loop vectorises and has no branch to mispredict.
  uint32_t matches = 0;
  uint32_t way_sum = 0;
  for (uint32_t way = 0; way < ways_; ++way) {
    matches += tags[way] == wanted ? 1 : 0;
    way_sum += tags[way] == wanted ? way : 0;
  }
  if (matches == 0) return -1;
  for (uint32_t way = matches == 1 ? way_sum : 0; way < ways_; ++way) {
    if (tags[way] == wanted && lines_[first + way].line == line) return static_cast<int64_t>(first + way);
  }
  return -1;
}

size_t TagArray::choose_victim(size_t first) {
  uint64_t* last_use = &last_use_[first];
  for (uint32_t tries = 1;; ++tries) {
    uint32_t oldest = 0;
    uint64_t oldest_use = last_use[0];
    for (uint32_t way = 1; way < ways_; ++way) {
      oldest = last_use[way] < oldest_use ? way : oldest;
      oldest_use = std::min(oldest_use, last_use[way]);
    }
    // A line that is still being fetched stays, unless the whole set is.
    if (lines_[first + oldest].fills == kNoItem || tries == ways_) return first + oldest;
    last_use[oldest] = ++clock_;
  }
}

CacheLine& TagArray::use(uint64_t index, uint64_t line, Retention retention, CacheLine& evicted) {
  const size_t first = first_slot(index);
  const int64_t found = find_slot(first, line);
  const size_t slot = found < 0 ? choose_victim(first) : static_cast<size_t>(found);
  if (found < 0) {
    evicted = lines_[slot];
    lines_[slot] = {.line = line};
    fingerprints_[slot] = fingerprint(line);
    ++allocations_;
  }
  last_use_[slot] = ++clock_;
  if (retention == Retention::kEvictFirst) last_use_[slot] -= kRetentionBias;
  if (retention == Retention::kEvictLast) last_use_[slot] += kRetentionBias;
  return lines_[slot];
}

}  // namespace memwarp
