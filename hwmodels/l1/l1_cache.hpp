#pragma once

#include "hwmodels/cache/fill_table.hpp"
#include "hwmodels/cache/tag_array.hpp"
#include "hwmodels/l1/coalescer.hpp"

namespace memwarp {

/// The keys are described in hwmodels/config/keys.cpp.
struct L1Config {
  uint64_t size = 0;
  int ways = 0;
  double latency_cycles = 0;
  int tags_per_cycle = 0;
  int max_reads_in_flight = 0;
  int max_writes_in_flight = 0;
};

/// One SM's L1: sectored and write-through, so it never holds dirty data.
class L1Cache {
 public:
  /// The caches of all SMs may share one table of fills.
  L1Cache(uint64_t lines, int ways, FillTable& fills) : tags_(lines, ways), fills_(&fills) {}

  ReadOutcome load(uint64_t line, SectorMask sectors, Retention retention, uint32_t reader) {
    CacheLine evicted{};
    return fills_->read(tags_.use(line, line, retention, evicted), sectors, 0, reader);
  }

  /// Keeps the sectors that the store covers completely. Returns those that were present before.
  SectorMask store(uint64_t line, SectorMask sectors, SectorMask complete, Retention retention) {
    CacheLine evicted{};
    CacheLine* entry = complete != 0 ? &tags_.use(line, line, retention, evicted) : tags_.find(line, line);
    if (entry == nullptr) return 0;
    const SectorMask hits = entry->present & sectors;
    entry->present |= complete;
    return hits;
  }

  const TagArray& tags() const { return tags_; }

  /// For writes that go past L1 and leave its copy stale.
  void invalidate(uint64_t line, SectorMask sectors) {
    if (CacheLine* entry = tags_.find(line, line)) entry->present &= ~sectors;
  }

 private:
  TagArray tags_;
  FillTable* fills_;
};

}  // namespace memwarp
