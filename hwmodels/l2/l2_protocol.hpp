#pragma once

#include "hwmodels/counting/site_counts.hpp"
#include "hwmodels/l2/l2_cache.hpp"
#include "hwmodels/l2/write_handling.hpp"

namespace memwarp {

/// What a launch's requests do to L2's contents, and how they are counted. It knows no time: L2Slice adds
/// that, and sampling does without. It is shared by all threads.
class L2Protocol {
 public:
  L2Protocol(const L2Config& config, const LineGeometry& geometry, const PersistingWindow& persisting,
             uint64_t capacity_lines);

  /// The request has been addressed by the cache's map. A miss fetches whole units of `unit_bytes` at least.
  [[gnu::always_inline]] L2Effect apply(L2Cache& l2, const Request& request, SiteCounts& counts,
                                        int unit_bytes = 0) const {
    L2Effect effect;
    Counts& own = counts[request.site];
    own[Counter::kL2Requests] += 1;
    unit_bytes = std::max(unit_bytes, std::max<int>(fetch_bytes_, request.prefetch_bytes));
    if (request.kind == Request::Kind::kPrefetch) {
      prefetch(l2, request, unit_bytes, own, effect);
      return effect;
    }
    SectorMask hits = 0;
    if (request.writes()) {
      hits = write(l2, request, unit_bytes, counts, effect);
    } else {
      effect.line =
          &l2.contents(request.target).read(access_of(request).within_slice(), unit_bytes, effect.read);
      hits = effect.read.outcome.hits;
    }
    own[request.crossed    ? Counter::kBridgeSectors
        : request.writes() ? Counter::kL2WriteSectors
                           : Counter::kL2ReadSectors] += count_sectors(request.sectors);
    own[request.crossed ? Counter::kBridgeHitSectors : Counter::kL2HitSectors] += count_sectors(hits);
    if (effect.read.outcome.prefetched != 0)
      own[Counter::kUsefulPrefetchSectors] += count_sectors(effect.read.outcome.prefetched);
    return effect;
  }

  L2Access access_of(const Request& request) const {
    const bool persists = request.line - first_persisting_line_ < persisting_lines_ && request.at_home;
    return {{request.target, request.index},
            request.line,
            request.sectors,
            persists ? Retention::kEvictLast : request.retention};
  }

  /// What a slice asks of the line's home after a miss of a copy, or passes on to it. It is still to be
  /// addressed.
  static Request onward(const Request& request, const L2Effect& effect) {
    Request next = request;
    next.crossed = true;
    if (effect.goes_home) return next;
    next.kind = Request::Kind::kFetch;
    next.sectors = effect.read.outcome.fetch;
    next.tag = effect.read.outcome.fill;
    next.source = request.target;
    return next;
  }

 private:
  /// Returns the sectors that count as hits.
  SectorMask write(L2Cache& l2, const Request& request, int unit_bytes, SiteCounts& counts,
                   L2Effect& effect) const;
  void prefetch(L2Cache& l2, const Request& request, int unit_bytes, Counts& counts, L2Effect& effect) const;

  LineGeometry geometry_;
  int fetch_bytes_;
  double dirty_share_;
  double partial_share_;
  std::unique_ptr<const WriteHandling> write_handling_;
  uint64_t first_persisting_line_;
  uint64_t persisting_lines_;  ///< As much of the launch's window as the set-aside holds.
};

}  // namespace memwarp
