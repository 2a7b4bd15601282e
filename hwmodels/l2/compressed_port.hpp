#pragma once

#include "hwmodels/compression/compressed_line.hpp"
#include "hwmodels/config/gpu_config.hpp"
#include "hwmodels/counting/site_counts.hpp"
#include "hwmodels/l2/l2_cache.hpp"
#include "hwmodels/l2/memory_port.hpp"

namespace memwarp {

/// Stands between a slice and its MemoryPort for the lines of compressible memory.
///
/// A transfer cannot start until the unit's metadata has said how long it is. Each slice caches the metadata
/// of its own lines, which lies together in DRAM.
class CompressedPort {
 public:
  CompressedPort(const GpuConfig& config, const SliceMap& map, MemoryPort& memory, SiteCounts& counts);

  void read(Time now, const Request& cause, const CompressedLine& units, SectorMask sectors, PoolId tag);
  /// Returns how long it is expected to wait for room.
  Time write_back(Time now, CompressedLine units, const Writeback& writeback, uint32_t site);
  void on_metadata(const Request& fill);

 private:
  struct Read {
    MemoryPort::Transfer transfer;
    PoolId tag;
  };

  /// Starts the read once the line's metadata is there. A read of no bytes only fetches that. Returns how
  /// long the read waits for room, as far as that is known now.
  Time after_metadata(Time now, const Read& read, bool changes_metadata);
  Time start(Time now, const Read& read);

  const SliceMap* map_;
  MemoryPort* memory_;
  SiteCounts* counts_;
  LineGeometry geometry_;
  bool has_ecc_;
  uint64_t slices_;
  int entry_bytes_;
  uint64_t lines_per_entry_;  ///< Zero if there is no metadata.
  TagArray metadata_;
  MshrTable mshrs_;
  Pool<Read> waiting_;
};

}  // namespace memwarp
