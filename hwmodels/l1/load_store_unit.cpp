#include "hwmodels/l1/load_store_unit.hpp"

#include <bit>
#include <functional>

namespace memwarp {

LoadStoreUnit::LoadStoreUnit(const GpuConfig& config, const WhatIf& what_if, Ports ports)
    : ports_(ports),
      geometry_(config.geometry()),
      whole_sector_writes_(what_if.whole_sector_writes),
      latency_by_space_{config.sm_clock().cycles(config.l1.latency_cycles),
                        config.sm_clock().cycles(config.sm.shared_latency_cycles),
                        config.sm_clock().cycles(config.l1.latency_cycles),
                        config.sm_clock().cycles(config.sm.constant_latency_cycles)},
      mio_(config.sm.mio, config.sm.schedulers, config.sm_clock()),
      port_(config.crossbar.sm_write_bytes_per_cycle, config.l2_clock()),
      stores_(config.l1, geometry_, config.sm_clock()),
      config_(&config),
      clock_(config.sm_clock()),
      shuffle_wavefronts_(static_cast<int>(std::ceil(kWarpSize / config.sm.shuffles_per_cycle))),
      constants_(config.sm.constant_cache, clock_) {}

void LoadStoreUnit::begin_launch(uint64_t carveout_bytes, bool has_clusters, double port_shares) {
  has_clusters_ = has_clusters;
  room_ = {config_->l1.max_reads_in_flight, config_->l1.max_writes_in_flight};
  mio_.clear();
  port_ = Link(config_->crossbar.sm_write_bytes_per_cycle * port_shares, config_->l2_clock());
  constants_.clear();
  tma_ = cluster_link_ = {};
  if (std::exchange(carveout_bytes_, carveout_bytes) == carveout_bytes && l1_) {
    l1_->clear();
  } else {
    l1_.emplace(config_->l1, geometry_, carveout_bytes);
  }
  prefetcher_ = find_policy<PrefetcherPolicy>(config_->l2.prefetcher).make(config_->l2.prefetch_degree);
}

LoadStoreUnit::Issued LoadStoreUnit::shuffle(Time now, int scheduler, int passes) {
  const Mio::Passage passage = mio_.pass(now, scheduler, passes * shuffle_wavefronts_);
  return {passage.queued, passage.finished + latency_by_space_[static_cast<size_t>(Space::kShared)]};
}

LoadStoreUnit::Issued LoadStoreUnit::access(Time now, const Origin& origin, const stream::Access& access) {
  if (access.lanes == 0) return {now, now};
  const SplitAccess split = ports_.counter->split(origin.instruction, access, origin.local_memory);
  if (!origin.is_counted) ports_.counter->count(split, access);
  const int bank_wavefronts = split.pattern->banks.wavefronts;
  if (split.instruction->op == OpClass::kCopyIn) {
    mio_.occupy(now, split.pattern->banks.conflicts);
    return {now, now};
  }
  if (access.space == Space::kConstant) return read_constant(now, origin.scheduler, access, bank_wavefronts);
  // A copy's data passes the banks once, as it arrives.
  const int wavefronts =
      std::max(split.instruction->memory.asynchronous ? 1 : bank_wavefronts, split.tag_wavefronts);
  const Mio::Passage passage = mio_.pass(now, origin.scheduler, wavefronts);
  const Time ready = passage.finished + latency_by_space_[static_cast<size_t>(access.space)];
  if (access.space != Space::kShared)
    return {passage.queued, ready, access_lines(passage.started, origin, split)};
  if (has_clusters_ && access.address(std::countr_zero(access.lanes)) >> kRankShift != 0)
    return access_other_block(passage, split);
  // A store has only to read its registers.
  return {passage.queued, split.instruction->op == OpClass::kStore ? passage.finished : ready};
}

[[gnu::noinline]] LoadStoreUnit::Issued LoadStoreUnit::read_constant(Time now, int scheduler,
                                                                     const stream::Access& access,
                                                                     int words) {
  const Mio::Passage passage =
      mio_.pass(now, scheduler, static_cast<int>(words * config_->sm.constant_cache.address_cycles));
  Time filled = passage.finished;
  for_each_bit(words == 1 ? std::bit_floor(access.lanes) : access.lanes, [&](int lane) {
    filled = std::max(filled, constants_.read(passage.started, access.address(lane)));
  });
  return {passage.queued, filled + latency_by_space_[static_cast<size_t>(Space::kConstant)]};
}

[[gnu::noinline]] LoadStoreUnit::Issued LoadStoreUnit::access_other_block(const Mio::Passage& passage,
                                                                          const SplitAccess& access) {
  const PathConfig& link = config_->sm.cluster;
  const Time transfer =
      clock_.cycles(access.pattern->lane_count * access.instruction->memory.bytes / link.bytes_per_cycle);
  const Time started = cluster_link_.acquire(passage.finished, transfer);
  // The link has no queue to speak of, so a store too holds up its warp.
  return {std::max(passage.queued, started - transfer), started + clock_.cycles(link.latency_cycles)};
}

LoadStoreUnit::Issued LoadStoreUnit::copy_in_bulk(Time now, const Origin& origin,
                                                  const stream::Access& access) {
  const PathConfig& tma = config_->sm.tma;
  const SplitAccess split = ports_.counter->split(origin.instruction, access, origin.local_memory);
  if (!origin.is_counted) ports_.counter->count(split, access);
  const Time duration =
      clock_.cycles(split.pattern->coalesced.line_count * geometry_.line_bytes / tma.bytes_per_cycle);
  const Time departure = tma_.acquire(now, duration) + clock_.cycles(tma.latency_cycles);
  read_operands(now, split.pattern->lane_count * kBulkPieceBytes);
  return {now, departure + duration, access_lines(departure, origin, split)};
}

Time LoadStoreUnit::read_operands(Time now, uint32_t bytes) {
  return mio_.use_banks(now, static_cast<int>(ceil_div<uint32_t>(bytes, config_->sm.banks().row_bytes())));
}

[[gnu::always_inline]] inline void LoadStoreUnit::send(Time departure, Request& request) {
  request.sm = ports_.sm;
  request.payload_bytes = static_cast<uint16_t>(request.writes() ? geometry_.bytes_of(request.sectors) : 0);
  const int mask_bytes = request.bytes == nullptr ? 0 : config_->crossbar.mask_bytes;
  request.time = port_.enter(departure, request.payload_bytes + mask_bytes);
  ports_.requests->push(request);
}

[[gnu::noinline]] void LoadStoreUnit::send_store(Request& request, const ByteMask& bytes) {
  if (request.complete != request.sectors) {
    std::unique_ptr<ByteMask>& kept = written_bytes_[request.tag = written_bytes_.take()];
    if (!kept) kept = std::make_unique<ByteMask>();
    request.bytes = &(*kept = bytes);
  }
  send(request.time, request);
}

[[gnu::noinline]] void LoadStoreUnit::hold_store(Time departure, Request request, const ByteMask& bytes) {
  request.time = departure;
  if (!stores_.add(request, bytes, std::bind_front(&LoadStoreUnit::send_store, this))) --room_[1];
}

[[gnu::noinline]] void LoadStoreUnit::release_due_stores(Time until) {
  stores_.release_before(until, std::bind_front(&LoadStoreUnit::send_store, this));
}

int LoadStoreUnit::access_lines(Time departure, const Origin& origin, const SplitAccess& access) {
  AccessCounter& counter = *ports_.counter;
  const Instruction& instruction = *access.instruction;
  release_stores(departure);
  int waits = 0;
  for (const LineAccess& part : access.parts().subspan(1)) l1_->preload(counter.line_of(access, part));
  for (const LineAccess& part : access.parts()) {
    Request request = counter.request_of(access, part);
    const L1Cache::Lookup lookup = l1_->access(request, instruction);
    Counts& counts = counter.counts()[request.site];
    counts[Counter::kTimedSectors] += count_sectors(request.sectors);
    counts[Counter::kL1HitSectors] += count_sectors(lookup.hits);

    const bool reads = request.kind == Request::Kind::kRead;
    if (lookup.line != nullptr) {
      ReadOutcome outcome{.fetch = lookup.onward};
      mshrs_.join(*lookup.line, request.sectors, origin.waiter, outcome);
      waits += outcome.waits;
      if (lookup.onward == 0) continue;
      request.sectors = lookup.onward;
      request.tag = outcome.fill;
    } else if (reads || (request.kind == Request::Kind::kAtomic && !instruction.outputs.empty())) {
      request.tag = mshrs_.bypass(origin.waiter);
      ++waits;
    } else if (whole_sector_writes_) {
      request.complete = request.sectors;
    } else if (request.kind == Request::Kind::kWrite && request.complete != request.sectors) {
      hold_store(departure, request, access.bytes_of(part));
      continue;
    }
    --room_[reads ? 0 : 1];
    send(departure, request);
    if (prefetcher_ && reads && access.space == Space::kGlobal)
      misses_.push_back({request.line, request.sectors});
  }
  if (prefetcher_ && !misses_.empty())
    prefetch(departure, origin, access, counter.site_of(access, misses_.front().line));
  return waits;
}

[[gnu::noinline]] void LoadStoreUnit::prefetch(Time departure, const Origin& origin,
                                               const SplitAccess& access, uint32_t site) {
  wanted_.clear();
  prefetcher_->on_misses({misses_, origin.instruction, origin.warp}, wanted_);
  misses_.clear();
  for (const Prefetcher::Line& wanted : wanted_) {
    Request request{.line = wanted.line,
                    .sectors = wanted.sectors & geometry_.all_sectors(),
                    .site = site,
                    .kind = Request::Kind::kPrefetch};
    if (request.sectors != 0 && access.memo->recent_site.extent.holds(wanted.line)) send(departure, request);
  }
}

}  // namespace memwarp
