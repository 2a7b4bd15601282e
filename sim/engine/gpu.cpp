#include "sim/engine/gpu.hpp"

#include <fmt/format.h>
#include "common/error.hpp"
#include "sim/engine/sm_array.hpp"

namespace memwarp {
namespace {

/// A window's edges cut through requests in flight, so extrapolated counts do not quite add up from level to
/// level. This keeps each level's hit rate, and applies it to the exact count of what enters the level.
void reconcile(Figures<Counter>& site) {
  using enum Counter;
  const double at_l2 = site[kL2ReadSectors] + site[kL2WriteSectors];
  if (site[kTimedSectors] <= 0) return;
  site[kL1HitSectors] *= site[kSectors] / site[kTimedSectors];
  if (at_l2 <= 0) return;
  const double scale = (site[kSectors] - (site[kL2WriteSectors] > 0 ? 0 : site[kL1HitSectors])) / at_l2;
  for (const Counter counter : {kL2ReadSectors, kL2WriteSectors, kL2HitSectors, kBridgeSectors,
                                kBridgeHitSectors, kDramReadBytes, kL2Requests, kL2ReadSavedSectors})
    site[counter] *= scale;
}

/// The event loop of one launch, and the dispatcher that fills free seats with blocks.
class Engine {
 public:
  Engine(Context& context, L2Cache& l2, uint32_t serial, BlockSource& blocks, const SamplingOptions& options,
         bool keeps_timeline)
      : context_(context),
        l2_(&l2),
        allocations_before_(l2.allocations()),
        occupancy_(require_occupancy(*context.config, *context.launch)),
        memory_(context_, l2, serial),
        sms_(context_, memory_, occupancy_),
        sampler_(context_, memory_, blocks, sms_.seat_count(), options,
                 [this](Time now) { return observe(now); }),
        block_interval_(from_ns(context.config->launch.block_interval_ns)),
        block_latency_(context_.sm_clock.cycles(context.config->launch.block_latency_cycles)) {
    if (keeps_timeline) log_.emplace(context.activity, sms_.seat_count());
  }

  LaunchCounts run() {
    for (uint32_t seat = 0; seat < sms_.seat_count(); ++seat)
      context_.events.push(0, EventKind::kDispatch, seat);
    int64_t slot = 0;
    for (std::span<const Event> batch; !(batch = context_.events.pop_batch()).empty();) {
      if (slot != context_.events.current_slot()) {
        slot = context_.events.current_slot();
        if (log_) log_->advance(batch.front().time);
        context_.events.prefetch(SmArray::kPrefetchDepths + 1);
        prefetch<0>();
        prefetch<1>();
        prefetch<2>();
        prefetch<3>();
      }
      for (const Event& event : batch) handle(event);
    }
    if (!sms_.is_idle())
      throw KernelFault(
          "kernel '{}': deadlock: {}", context_.launch->kernel,
          context_.launch->blocks_wait
              ? fmt::format("its blocks wait for later ones, but {} holds only {} of them at a time",
                            context_.config->name, sms_.seat_count())
              : "warps of the trace wait at a barrier that never fills");

    if (log_) log_->finish(sms_.last_activity());
    LaunchCounts counts{.duration_ns = context_.config->launch.overhead_ns + to_ns(sms_.last_activity()) +
                                       sampler_.skipped_time() / kTimePerNs,
                        .occupancy = occupancy_,
                        .sites = context_.sites.sites(),
                        .tally = observe(0).tally,
                        .skipped_blocks = sampler_.skipped_blocks(),
                        .duration_error_ns = sampler_.skipped_time_error() / kTimePerNs,
                        .dirty_bytes_left = l2_->dirty_sectors() * context_.geometry.sector_bytes,
                        .samples = sampler_.counter().samples(),
                        .activity = std::move(context_.activity)};
    counts.tally.add(sampler_.untimed_tally());
    counts.tally.sites.resize(counts.sites.size());
    counts.samples.resize(counts.sites.size());
    if (counts.skipped_blocks != 0) std::ranges::for_each(counts.tally.sites, reconcile);
    return counts;
  }

 private:
  /// What is in flight on a GPU is far more than the host's caches hold. An event's data is asked for in
  /// up to four steps as its slot draws near, each following a link that the one before has fetched.
  template <int Depth>
  void prefetch() const {
    for (const Event& event : context_.events.peek(SmArray::kPrefetchDepths - Depth)) {
      if (event.kind == EventKind::kWarpStep) {
        sms_.prefetch_step(event.subject, Depth);
      } else if (Depth > 2) {
        continue;
      } else if (event.kind > EventKind::kWarpStep && event.kind <= EventKind::kWarpExit) {
        sms_.prefetch_warp(event.subject, Depth);
      } else if (event.kind == EventKind::kAtSm && Depth > 0) {
        sms_.prefetch_answer(memory_.peek(event.subject), Depth);
      } else if (event.kind >= EventKind::kAtSm && event.kind <= EventKind::kFill) {
        memory_.prefetch(event, Depth);
      }
    }
  }

  void handle(const Event& event) {
    switch (event.kind) {
      case EventKind::kDispatch:
        return dispatch(event.time, event.subject);
      case EventKind::kWarpStep:
        return sms_.on_step(event.time, event.subject);
      case EventKind::kWarpSegment:
        return sms_.on_segment(event.time, event.subject);
      case EventKind::kWarpItem:
        return sms_.on_item(event.time, event.subject);
      case EventKind::kWarpExit:
        return sms_.on_exit(event.time, event.subject);
      case EventKind::kAtSm:
        return sms_.on_answer(event.time, memory_.receive(event.subject));
      case EventKind::kHop:
        return memory_.on_hop(event.time, event.subject);
      case EventKind::kAtSlice:
        return memory_.on_slice(event.time, event.subject);
      case EventKind::kFill:
        return memory_.on_fill(event.time, event.subject);
      case EventKind::kMetadata:
        return memory_.on_metadata(event.time, event.subject);
      case EventKind::kDramDecision:
        return memory_.dram().on_decision(event.time, event.subject);
    }
  }

  void dispatch(Time now, uint32_t seat) {
    if (log_) log_->free_seat(now, seat);
    std::optional<Sampler::Block> block = sampler_.next(now);
    if (!block) return;
    const Time start = dispatcher_.acquire(now, block_interval_) + block_latency_;
    if (log_) log_->begin_block(start, seat);
    sms_.start_block(start, seat, std::move(block->trace), block->counter);
  }

  Snapshot observe(Time now) const {
    Snapshot snapshot{now, context_.tally,
                      static_cast<double>(l2_->allocations() - allocations_before_) /
                          static_cast<double>(l2_->capacity_lines() * l2_->tags_per_line())};
    sms_.report_busy(now, snapshot.tally.busy);
    memory_.report_busy(snapshot.tally.busy);
    snapshot.tally.busy[Busy::kDispatcher] = static_cast<double>(dispatcher_.busy());
    return snapshot;
  }

  Context& context_;
  L2Cache* l2_;
  uint64_t allocations_before_;
  Occupancy occupancy_;
  MemorySystem memory_;
  SmArray sms_;
  Sampler sampler_;
  Server dispatcher_;
  Time block_interval_;
  Time block_latency_;
  std::optional<ActivityLog> log_;
};

}  // namespace

BlockDemand block_demand(const LaunchInfo& launch) {
  return {static_cast<int>(launch.block.count()), launch.registers_per_thread,
          launch.static_shared_bytes + launch.dynamic_shared_bytes, launch.carveout_percent};
}

Occupancy require_occupancy(const GpuConfig& config, const LaunchInfo& launch) {
  const BlockDemand demand = block_demand(launch);
  const Occupancy occupancy = compute_occupancy(config.sm, demand);
  if (occupancy.blocks == 0) {
    throw ImpossibleLaunch(
        "impossible launch: a block of '{}' ({} threads, {} registers each, {} bytes of shared memory) needs "
        "more {} than an SM of {} has",
        launch.kernel, demand.threads, demand.registers_per_thread, demand.shared_bytes, occupancy.limiter,
        config.name);
  }
  return occupancy;
}

LaunchCounts Gpu::simulate(const LaunchInfo& launch, BlockSource& blocks, const SamplingOptions& options,
                           const LaunchMode& mode) {
  const CompressionConfig& compression = config_.compression;
  std::vector<uint32_t> granted;
  for (const BufferContents& contents : launch.contents) {
    const BufferInfo& buffer = launch.buffers[contents.buffer];
    if (!compression.granted || !buffer.compressible) continue;
    if (!compressed_) compressed_ = std::make_unique<CompressedMemory>(compression, config_.geometry());
    compressed_->begin_launch(buffer.address, contents.before, contents.after, mode.repeats);
    granted.push_back(contents.buffer);
  }
  Context context(config_, launch);
  context.compressed = compressed_.get();
  context.what_if = mode.what_if;

  // A launch that fails leaves fills under way, so L2 is kept only if it ends well.
  const int tags_per_line = compressed_ && compression.in_l2 ? compression.l2_capacity_gain : 1;
  std::unique_ptr<L2Cache> l2 =
      l2_ ? std::move(l2_) : std::make_unique<L2Cache>(config_.l2, config_.geometry(), tags_per_line);
  LaunchCounts counts = Engine(context, *l2, ++launches_, blocks, options, mode.keeps_timeline).run();
  l2_ = std::move(l2);

  if (compressed_) compressed_->end_launch();
  for (const uint32_t buffer : granted)
    counts.stored_shares[buffer] = compressed_->stored_share(launch.buffers[buffer].address);
  return counts;
}

}  // namespace memwarp
