#include "hwmodels/l2/l2_protocol.hpp"

namespace memwarp {

L2Protocol::L2Protocol(const L2Config& config, const LineGeometry& geometry,
                       const PersistingWindow& persisting, uint64_t capacity_lines)
    : geometry_(geometry),
      fetch_bytes_(config.fetch_bytes),
      dirty_share_(config.dirty_share),
      partial_share_(config.partial_share),
      write_handling_(find_policy<WriteHandlingPolicy>(config.write_handling).make()),
      first_persisting_line_(persisting.address >> geometry.line_shift()),
      persisting_lines_(
          std::min(persisting.bytes >> geometry.line_shift(),
                   static_cast<uint64_t>(config.persisting_share * static_cast<double>(capacity_lines)))) {}

// Nsight Compute counts a write as a hit where it is kept and needs nothing from DRAM.
SectorMask L2Protocol::write(L2Cache& l2, const Request& request, int unit_bytes, SiteCounts& counts,
                             L2Effect& effect) const {
  const L2Access access = access_of(request);
  const bool is_atomic = request.kind == Request::Kind::kAtomic;
  if (!request.at_home) {
    if (is_atomic) {
      l2.invalidate_copy(access);
    } else {
      effect.read.writeback = l2.write_copy(access, request.complete);
    }
    effect.goes_home = true;
    return request.sectors;
  }

  WriteBackCache& contents = l2.contents(request.target);
  const uint32_t writer = counts.writer_of(request.site);
  if (is_atomic) {
    effect.line = &contents.read(access.within_slice(), unit_bytes, effect.read);
    L2Effect of_update;
    write_handling_->write(contents, {access.within_slice(), request.sectors, nullptr, writer}, of_update);
    effect.passed_on = of_update.passed_on;
  } else {
    write_handling_->write(contents, {access.within_slice(), request.complete, request.bytes, writer},
                           effect);
    counts[request.site][Counter::kPartialFillBytes] += geometry_.bytes_of(effect.read.outcome.fetch);
  }
  if (effect.passed_on.sectors == 0)
    effect.passed_on = contents.clean_surplus(access.within_slice(), dirty_share_, partial_share_);
  if (is_atomic) return effect.read.outcome.hits;
  return effect.is_kept ? request.sectors & ~effect.read.outcome.fetch : 0;
}

[[gnu::noinline]] void L2Protocol::prefetch(L2Cache& l2, const Request& request, int unit_bytes,
                                            Counts& counts, L2Effect& effect) const {
  WriteBackCache& contents = l2.contents(request.target);
  WriteBackCache::Access access = access_of(request).within_slice();
  if (const CacheLine* line = contents.find(access)) access.sectors &= ~line->present;
  if (access.sectors == 0) return;
  effect.line = &contents.read(access, unit_bytes, effect.read);
  effect.line->prefetched |= effect.read.outcome.fetch;
  counts[Counter::kPrefetchedSectors] += count_sectors(effect.read.outcome.fetch);
}

}  // namespace memwarp
