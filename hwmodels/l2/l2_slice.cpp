#include "hwmodels/l2/l2_slice.hpp"

#include "hwmodels/l2/compressed_traffic.hpp"

namespace memwarp {

L2Slice::L2Slice(const GpuConfig& config, uint32_t index, std::vector<Time> return_latencies,
                 DramAddressMap map, Ports ports)
    : ports_(ports),
      geometry_(config.geometry()),
      latency_(config.l2_clock().cycles(config.l2.latency_cycles)),
      bridge_latency_(config.l2_clock().cycles(config.crossbar.bridge_latency_cycles)),
      return_latencies_(std::move(return_latencies)),
      memory_(std::move(map), index, ports.memory),
      port_(config.l2, config.l2_clock()),
      config_(&config),
      index_(index),
      decompression_latency_(config.l2_clock().cycles(config.compression.latency_cycles)) {
  if (ports.turns != nullptr) ports.turns->ports.push_back(&port_);
}

void L2Slice::begin_launch(const Launch& launch) {
  launch_ = launch;
  tags_ = &launch.l2->slice(index_);
  moved_bytes_ = 0;
  port_.clear();
  if (launch.compressed != nullptr) compressed_.emplace(*config_, launch.l2->map(), memory_, *ports_.counts);
}

/// Goes straight to the SM's GPC, unless it is for another slice's fetch.
void L2Slice::send(const Reply& reply, Time time) {
  using enum Request::Kind;
  if (reply.kind == kPrefetch) return;
  if (reply.kind == kFetch) {
    ports_.bridge->send({.tag = reply.tag, .payload_bytes = reply.payload_bytes, .kind = kFill},
                        time + reply.delay, reply.source);
    return;
  }
  const Answer::Kind kind = reply.kind == kRead                             ? Answer::Kind::kReadData
                            : reply.kind == kAtomic && reply.tag != kNoItem ? Answer::Kind::kAtomicData
                                                                            : Answer::Kind::kWriteDone;
  ports_.gpcs->send({.tag = reply.tag, .sm = reply.sm, .payload_bytes = reply.payload_bytes, .kind = kind},
                    time + reply.delay + return_latencies_[reply.source], reply.source);
}

void L2Slice::send_home(Request request, Time departure) {
  launch_.l2->map().address_home(request);
  ports_.bridge->send(request, departure, request.target);
}

/// A miss is queued below as it reaches the slice. The slice's latency is added on the way back instead.
void L2Slice::fetch(const Request& request, const L2Effect& effect, Time ready,
                    const std::optional<CompressedLine>& units) {
  const ReadOutcome& miss = effect.read.outcome;
  if (!request.at_home) {
    send_home(L2Protocol::onward(request, effect), ready);
  } else if (units) {
    compressed_->read(request.time, request, *units, miss.fetch, miss.fill);
  } else {
    memory_.read(request.time, {request.line, miss.fetch, geometry_.bytes_of(miss.fetch), request.site},
                 miss.fill);
  }
}

/// The path of every read, write and atomic: the pipeline, the tags, a victim, a fetch, and the reply.
template <bool IsRare>
void L2Slice::serve(const Request& request, std::optional<CompressedLine> units) {
  const CompressionConfig& compression = config_->compression;
  int bytes = IsRare && request.kind == Request::Kind::kPrefetch ? 0 : geometry_.bytes_of(request.sectors);
  if (IsRare && units) bytes = moved_sectors(compression, *units, request) * geometry_.sector_bytes;
  moved_bytes_ += bytes;
  Turns* turns = ports_.turns;
  SlicePort& port = turns == nullptr ? port_ : *turns->ports[turns->requests++ % turns->ports.size()];
  const int port_bytes = IsRare && units ? pipeline_bytes(config_->l2, geometry_, request, bytes) : bytes;
  const int mask_bytes = request.bytes == nullptr ? 0 : config_->crossbar.mask_bytes;
  Time ready = port.enter(request.time, request, port_bytes + mask_bytes) + latency_;

  const bool is_packed = IsRare && units && units->is_compressed(request.sectors);
  L2Effect effect =
      launch_.protocol->apply(*launch_.l2, request, *ports_.counts, is_packed ? compression.unit_bytes : 0);
  if (IsRare && units)
    count_as_compressed(compression, *units, request, effect, (*ports_.counts)[request.site]);
  if (IsRare && units && request.writes() && request.at_home)
    units->write(request.sectors, request.kind == Request::Kind::kWrite ? request.complete : 0);

  Time wait_for_room = 0;
  if (effect.read.writeback.sectors != 0) wait_for_room = write_back(request.time, effect.read.writeback);
  if (effect.passed_on.sectors != 0) wait_for_room += write_back(request.time, effect.passed_on);
  if (IsRare) wait_for_room = std::max(wait_for_room, make_room(request, units));
  // Holding a write until its victim is out is how a full DRAM queue slows the SMs down.
  if (request.kind == Request::Kind::kWrite) ready = std::max(ready, request.time + wait_for_room);
  if (effect.goes_home) return send_home(L2Protocol::onward(request, effect), ready);

  ReadOutcome& outcome = effect.read.outcome;
  if (effect.line != nullptr) mshrs_.join(*effect.line, request.sectors, waiting_.next_id(), outcome);
  if (outcome.fetch != 0) fetch(request, effect, ready, units);

  const bool unpacks =
      is_packed && effect.line != nullptr &&
      (compression.in_l2 ? request.kind != Request::Kind::kFetch : outcome.waits != 0 && request.at_home);
  const Reply reply{.ready = ready,
                    .delay = (unpacks ? decompression_latency_ : 0) +
                             (request.crossed && request.writes() ? bridge_latency_ : 0),
                    .tag = request.tag,
                    .source = request.source,
                    .sm = request.sm,
                    .payload_bytes = static_cast<uint16_t>(bytes),
                    .waits = static_cast<uint8_t>(outcome.waits),
                    .kind = request.kind};
  if (outcome.waits == 0) return send(reply, ready);
  waiting_.add(reply);
}

void L2Slice::on_fill(const Request& fill) {
  mshrs_.complete(fill.tag, [&](PoolId id) {
    Reply& reply = waiting_[id];
    if (--reply.waits != 0) return;
    send(reply, std::max(fill.time, reply.ready));
    waiting_.remove(id);
  });
}

[[gnu::flatten]] void L2Slice::receive(const Request& request) {
  if (request.kind == Request::Kind::kFill) return on_fill(request);
  if (launch_.compressed != nullptr || request.kind == Request::Kind::kPrefetch) [[unlikely]]
    return receive_rare(request);
  serve<false>(request, std::nullopt);
}

[[gnu::noinline]] void L2Slice::receive_rare(const Request& request) {
  if (request.kind == Request::Kind::kMetadataFill) return compressed_->on_metadata(request);
  if (request.kind == Request::Kind::kPrefetch && !memory_.has_room_to_read(request.line)) return;
  const std::optional<CompressedLine> units = units_of(request.line);
  if (!units || request.kind != Request::Kind::kWrite) return serve<true>(request, units);
  // A write is compressed as it enters L2, and so goes on to its home.
  Request packed = request;
  packed.payload_bytes =
      static_cast<uint16_t>(moved_sectors(config_->compression, *units, request) * geometry_.sector_bytes);
  serve<true>(packed, units);
}

[[gnu::noinline]] Time L2Slice::write_back(Time now, const Writeback& writeback) {
  const uint32_t site = ports_.counts->site_of_writer(writeback.writer, writeback.line);
  if (const auto units = units_of(writeback.line))
    return compressed_->write_back(now, *units, writeback, site);
  const SectorMask merged = writeback.to_merge(config_->dram.ecc);
  // Nothing else waits for the read that completes a sector, so without this such reads would pile up.
  Time merge_wait = 0;
  if (const int bytes = geometry_.bytes_of(merged); bytes != 0) {
    (*ports_.counts)[site][Counter::kPartialFillBytes] += bytes;
    merge_wait = memory_.read(now, {writeback.line, merged, bytes, site}, kNoItem);
  }
  return merge_wait +
         memory_.write(now, {writeback.line, writeback.sectors, geometry_.bytes_of(writeback.sectors), site});
}

/// Where lines stay compressed in L2, evicts what no longer fits beside the request's.
Time L2Slice::make_room(const Request& request, const std::optional<CompressedLine>& units) {
  if (launch_.l2->tags_per_line() == 1) return 0;
  const int sectors = units ? units->cached_sectors(~SectorMask{0}) : geometry_.sectors_per_line();
  Time wait = 0;
  while (const auto victim = launch_.l2->resize(launch_.protocol->access_of(request), sectors)) {
    if (victim->sectors != 0) wait = std::max(wait, write_back(request.time, *victim));
  }
  return wait;
}

}  // namespace memwarp
