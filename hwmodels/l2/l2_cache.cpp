#include "hwmodels/l2/l2_cache.hpp"

#include <algorithm>

namespace memwarp {

L2Cache::L2Cache(const L2Config& config, const LineGeometry& geometry, int tags_per_line)
    : geometry_(geometry),
      fetch_bytes_(config.fetch_bytes),
      tags_per_line_(tags_per_line),
      map_(config, geometry) {
  const uint64_t lines = config.size / config.slices / geometry.line_bytes;
  slices_.reserve(config.slices);
  for (int slice = 0; slice < config.slices; ++slice)
    slices_.emplace_back(TagArray(lines * tags_per_line, config.ways * tags_per_line, config.replacement),
                         geometry);
}

L2Cache::L2Cache(const L2Cache& like, std::vector<WriteBackCache> slices)
    : geometry_(like.geometry_),
      fetch_bytes_(like.fetch_bytes_),
      tags_per_line_(like.tags_per_line_),
      map_(like.map_),
      slices_(std::move(slices)) {}

L2Cache L2Cache::duplicate() const {
  std::vector<WriteBackCache> slices;
  slices.reserve(slices_.size());
  for (const WriteBackCache& slice : slices_) slices.push_back(slice.duplicate());
  return {*this, std::move(slices)};
}

void L2Cache::clear() {
  for (WriteBackCache& slice : slices_) slice.clear();
}

void L2Cache::forget_prefetches() {
  for (WriteBackCache& slice : slices_) slice.forget_prefetches();
}

L2Cache::Read L2Cache::read(const L2Access& access, int prefetch_bytes, uint32_t waiter) {
  Read result = read_at_once(access, prefetch_bytes);
  fills_.join(*contents(access.place.slice).find(access.within_slice()), access.sectors, waiter,
              result.outcome);
  return result;
}

L2Cache::Read L2Cache::read_at_once(const L2Access& access, int prefetch_bytes) {
  Read result;
  contents(access.place.slice).read(access.within_slice(), std::max(fetch_bytes_, prefetch_bytes), result);
  return result;
}

void L2Cache::invalidate_copy(const L2Access& access) {
  if (CacheLine* copy = contents(access.place.slice).find(access.within_slice()))
    copy->present &= ~access.sectors;
}

std::optional<Writeback> L2Cache::resize(const L2Access& access, int sectors) {
  const int set_lines = static_cast<int>(slice(access.place.slice).ways()) / tags_per_line_;
  return contents(access.place.slice)
      .resize(access.within_slice(), sectors, set_lines * geometry_.sectors_per_line());
}

uint64_t L2Cache::allocations() const {
  uint64_t total = 0;
  for (const WriteBackCache& slice : slices_) total += slice.tags().allocations();
  return total;
}

uint64_t L2Cache::dirty_sectors() const {
  uint64_t total = 0;
  for (const WriteBackCache& slice : slices_) total += slice.dirty_sectors();
  return total;
}

}  // namespace memwarp
