#include "sim/engine/sites.hpp"

#include <algorithm>

namespace memwarp {

SiteTable::Recent SiteTable::look_up(uint32_t instruction, Space space, uint64_t first, uint64_t last) {
  Site site{instruction, space};
  Recent recent{0, ~uint64_t{0}, 0, space};
  if (space == Space::kGlobal) {
    const auto after = std::ranges::upper_bound(buffers_, last, {}, &BufferInfo::address);
    recent.begin = first;
    recent.end = last;
    if (after != buffers_.begin() && first < std::prev(after)->address + std::prev(after)->bytes) {
      site.buffer = static_cast<uint32_t>(after - buffers_.begin() - 1);
      recent.begin = buffers_[site.buffer].address;
      recent.end = recent.begin + buffers_[site.buffer].bytes;
    }
  }
  const auto [entry, added] = numbers_.try_emplace(site, static_cast<uint32_t>(sites_.size()));
  if (added) sites_.push_back(site);
  recent.site = entry->second;
  return recent;
}

}  // namespace memwarp
