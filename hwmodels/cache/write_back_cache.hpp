#pragma once

#include <cstdint>
#include <optional>

#include "hwmodels/cache/mshr_table.hpp"

namespace memwarp {

/// Dirty sectors on their way to the next level. No sectors means that there are none.
struct Writeback {
  uint64_t line = 0;
  SectorMask sectors = 0;
  SectorMask incomplete = 0;  ///< Only partly written.
  uint32_t writer = 0;
  SectorMask present = 0;

  /// What must first be read from DRAM. Without ECC, DRAM takes single bytes.
  SectorMask to_merge(bool has_ecc) const { return has_ecc ? incomplete : 0; }
};

/// What one slice of L2 or one bank of L3 holds. It knows no time: a fetched sector counts as present at
/// once, and an MshrTable beside it says who must still wait.
class WriteBackCache {
 public:
  struct Access {
    uint64_t index;  ///< As for a TagArray.
    uint64_t line;
    SectorMask sectors;
    Retention retention = Retention::kNormal;
  };
  struct Read {
    ReadOutcome outcome;
    Writeback writeback;  ///< Of the line that it pushed out.
  };

  WriteBackCache(TagArray tags, const LineGeometry& geometry) : tags_(std::move(tags)), geometry_(geometry) {}

  /// A cache with the same contents, which goes its own way. No fill may be under way.
  WriteBackCache duplicate() const;
  void clear();

  /// A miss fetches the aligned units of `unit_bytes` that its sectors lie in. Returns the line.
  [[gnu::always_inline]] CacheLine& read(const Access& access, int unit_bytes, Read& result) {
    CacheLine& entry = use(access, result.writeback);
    result.outcome.hits = access.sectors & entry.present;
    result.outcome.prefetched = access.sectors & entry.prefetched;
    entry.prefetched &= ~access.sectors;
    if (result.outcome.hits == access.sectors) return entry;
    result.outcome.fetch = widen(access.sectors & ~entry.present, unit_bytes) & ~entry.present;
    entry.present |= result.outcome.fetch;
    if (entry.partial_bytes != kNoItem) [[unlikely]]
      note_dirt(entry);
    return entry;
  }
  /// Allocates without a fetch. `bytes` is needed only when some sector is not `complete`.
  Writeback write(const Access& access, SectorMask complete, const ByteMask* bytes, uint32_t writer);
  /// Takes in whole sectors that the next level gets too.
  Writeback write_clean(const Access& access, SectorMask complete);
  /// Hands over a line's dirty sectors, and keeps the line.
  Writeback clean(const Access& access) { return clean(find(access)); }
  /// The same for a line of the access's set, if more than these shares of it are dirty or partly written.
  Writeback clean_surplus(const Access& access, double dirty_share, double partial_share) {
    return clean(tags_.surplus(access.index, dirty_share, partial_share));
  }
  /// Null if it is not there. This is no use of it.
  CacheLine* find(const Access& access) { return tags_.find(access.index, access.line); }
  /// See TagArray::resize().
  std::optional<Writeback> resize(const Access& access, int sectors, int set_sectors);
  void forget_prefetches();

  const TagArray& tags() const { return tags_; }
  uint64_t dirty_sectors() const { return dirty_sectors_; }

 private:
  [[gnu::always_inline]] CacheLine& use(const Access& access, Writeback& writeback) {
    CacheLine evicted;
    evicted.dirty = 0;
    CacheLine& entry = tags_.use(access.index, access.line, access.retention, evicted);
    if (evicted.dirty != 0) writeback = release(evicted);
    return entry;
  }
  Writeback release(const CacheLine& line);
  Writeback clean(CacheLine* line);
  /// After a change to which of a dirty line's sectors are dirty or present.
  void note_dirt(CacheLine& line);

  SectorMask widen(SectorMask sectors, int unit_bytes) const {
    // In each round, neighbouring runs of sectors take on each other's bits.
    constexpr std::array<SectorMask, 5> kEvenRuns{0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff, 0x0000ffff};
    for (int round = 0; geometry_.sector_bytes << round < std::min(unit_bytes, geometry_.line_bytes); ++round)
      sectors |= (sectors & kEvenRuns[round]) << (1 << round) | (sectors >> (1 << round) & kEvenRuns[round]);
    return sectors;
  }

  TagArray tags_;
  LineGeometry geometry_;
  uint64_t dirty_sectors_ = 0;
  Pool<ByteMask> partial_bytes_;
};

}  // namespace memwarp
