#include "hwmodels/counting/sites.hpp"

#include <algorithm>

namespace memwarp {

uint32_t SiteTable::number_of(const Site& site) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, added] = numbers_.try_emplace(site, size_);
  if (added) {
    sites_.push_back(site);
    ++size_;
  }
  return entry->second;
}

Site SiteTable::site(uint32_t number) const {
  const std::scoped_lock lock(mutex_);
  return sites_[number];
}

SiteTable::Extent SiteTable::extent_of(uint64_t line) const {
  const std::vector<BufferInfo>& buffers = launch_->buffers;
  const auto first_line = [&](const BufferInfo& buffer) { return buffer.address >> line_shift_; };
  const auto after = std::ranges::upper_bound(buffers, line, {}, first_line);
  const uint64_t limit = after == buffers.end() ? ~uint64_t{0} : first_line(*after);
  if (after == buffers.begin()) return {0, limit};
  const BufferInfo& buffer = after[-1];
  const uint64_t end = std::min(ceil_div(buffer.address + buffer.bytes, uint64_t{1} << line_shift_), limit);
  if (line >= end) return {end, limit - end};
  return {first_line(buffer), end - first_line(buffer), static_cast<uint32_t>(after - buffers.begin() - 1)};
}

}  // namespace memwarp
