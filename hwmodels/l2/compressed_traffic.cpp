#include "hwmodels/l2/compressed_traffic.hpp"

#include <algorithm>

namespace memwarp {

int moved_sectors(const CompressionConfig& config, const CompressedLine& units, const Request& request) {
  using enum Request::Kind;
  if (request.kind == kPrefetch) return 0;
  if (config.in_l2 && request.kind == kWrite) return units.written_sectors(request.sectors, request.complete);
  if (config.in_l2 && (request.kind == kFetch || (request.kind == kRead && config.to_sm)))
    return units.cached_sectors(request.sectors);
  return count_sectors(request.sectors);
}

int pipeline_bytes(const L2Config& config, const LineGeometry& geometry, const Request& request, int bytes) {
  if (request.kind != Request::Kind::kFetch || bytes >= geometry.bytes_of(request.sectors)) return bytes;
  const int sectors = bytes / geometry.sector_bytes;
  return std::max(bytes, static_cast<int>(sectors * config.read_bytes_per_cycle));
}

void count_as_compressed(const CompressionConfig& config, const CompressedLine& units, const Request& request,
                         const L2Effect& effect, Counts& counts) {
  using enum Counter;
  if (!config.in_l2 || request.kind == Request::Kind::kPrefetch) return;
  const int whole = count_sectors(request.sectors);
  const int moved = moved_sectors(config, units, request);
  // An H100 counts a read of the other partition's line at its stored size, though the SM gets whole sectors.
  const bool is_far_read = request.kind == Request::Kind::kRead && !request.at_home;
  const int counted = is_far_read ? units.cached_sectors(request.sectors) : moved;
  if (counted == whole) return;

  const int hits = !request.writes() ? count_sectors(effect.read.outcome.hits) : effect.is_kept ? whole : 0;
  counts[request.crossed ? kBridgeHitSectors : kL2HitSectors] += hits * counted / whole - hits;
  if (request.crossed) {
    counts[kBridgeSectors] += counted - whole;
  } else if (request.writes()) {
    counts[kL2WriteSectors] += counted - whole;
    counts[kPackedWriteSectors] += whole - counted;
  } else {
    counts[kL2ReadSectors] += counted - whole;
    counts[kUnpackedReadSectors] += moved - counted;
  }
}

}  // namespace memwarp
