#pragma once

#include <vector>

#include "hwmodels/cache/write_back_cache.hpp"
#include "hwmodels/l2/slice_map.hpp"

namespace memwarp {

/// One access to one line of a slice.
struct L2Access {
  SlicePlace place;
  uint64_t line;
  SectorMask sectors;
  Retention retention;

  WriteBackCache::Access within_slice() const { return {place.index, line, sectors, retention}; }
};

/// What L2 holds: a WriteBackCache for each slice, and the map to them. It outlives a launch; the queues in
/// front of it do not.
class L2Cache {
 public:
  using Read = WriteBackCache::Read;

  /// With more than one tag for each line's room, resize() must follow every access.
  L2Cache(const L2Config& config, const LineGeometry& geometry, int tags_per_line = 1);

  /// A cache with the same contents, which goes its own way. No fill may be under way.
  L2Cache duplicate() const;
  void clear();
  void forget_prefetches();

  /// A miss fetches whole aligned units of the config's fetch size, or of `prefetch_bytes` if that is larger.
  /// The `waiter` is named when they are completed in fills().
  Read read(const L2Access& access, int prefetch_bytes, uint32_t waiter);
  /// The same where time does not count: what it fetches is there, and no fill is to be completed.
  Read read_at_once(const L2Access& access, int prefetch_bytes);
  /// Allocates without reading DRAM. `bytes` is needed only when some sector is not `complete`.
  Writeback write(const L2Access& access, SectorMask complete, const ByteMask* bytes, uint32_t writer) {
    return contents(access.place.slice).write(access.within_slice(), complete, bytes, writer);
  }
  /// Updates the near partition's copy as a write passes through on its way home.
  Writeback write_copy(const L2Access& access, SectorMask complete) {
    return contents(access.place.slice).write_clean(access.within_slice(), complete);
  }
  void invalidate_copy(const L2Access& access);
  /// Sets how many sectors a line takes up. Call it until it evicts nothing more.
  std::optional<Writeback> resize(const L2Access& access, int sectors);
  int tags_per_line() const { return tags_per_line_; }

  WriteBackCache& contents(uint32_t slice) { return slices_[slice]; }
  const TagArray& slice(uint32_t index) const { return slices_[index].tags(); }
  const SliceMap& map() const { return map_; }
  MshrTable& fills() { return fills_; }
  uint64_t capacity_lines() const { return slices_.size() * slice(0).capacity_lines() / tags_per_line_; }
  uint64_t allocations() const;
  uint64_t dirty_sectors() const;

 private:
  L2Cache(const L2Cache& like, std::vector<WriteBackCache> slices);

  LineGeometry geometry_;
  int fetch_bytes_;
  int tags_per_line_;
  SliceMap map_;
  std::vector<WriteBackCache> slices_;
  MshrTable fills_;
};

}  // namespace memwarp
