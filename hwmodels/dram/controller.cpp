#include "hwmodels/dram/controller.hpp"

namespace memwarp {

DramController::DramController(const DramConfig& config, const LineGeometry& geometry, int index,
                               Time return_latency, Ports ports)
    : ports_(ports),
      map_(config, geometry.line_bytes),
      sector_shift_(geometry.sector_shift()),
      return_latency_(return_latency),
      channel_(config, geometry.sector_bytes, index),
      unused_channel_(channel_) {}

void DramController::begin_launch() {
  if (!std::exchange(is_used_, false)) return;
  // Writes may be left, which never made up a batch.
  channel_ = unused_channel_;
  askers_ = {};
  moved_bytes_ = written_bytes_ = 0;
  *ports_.backlog = {};
}

[[gnu::flatten]] void DramController::receive(const Request& request) {
  if (channel_.next_decision() < request.time) decide_until(request.time);
  is_used_ = true;
  const bool writes = request.kind == Request::Kind::kWrite;
  Counts& counts = (*ports_.counts)[request.site];
  counts[writes ? Counter::kDramWriteBytes : Counter::kDramReadBytes] += request.payload_bytes;
  counts[Counter::kDramReads] += writes ? 0 : 1;
  const DramPlace place = map_.place({request.target, request.index});
  channel_.enqueue({.arrival = request.time,
                    .row = place.row,
                    .token = askers_.add({request.site, request.tag, request.source, request.fill_kind}),
                    .bank = static_cast<uint16_t>(place.bank),
                    .sectors = static_cast<uint8_t>(request.payload_bytes >> sector_shift_),
                    .write = writes});
}

void DramController::foresee(const Request& request, Lead lead) const {
  if (lead == Lead::kNear) channel_.preload_bank(map_.place({request.target, request.index}).bank);
}

Time DramController::advance(Time until) {
  if (channel_.next_decision() < until) decide_until(until);
  const Backlog backlog{channel_.wait_per_sector(false) >> sector_shift_,
                        channel_.wait_per_sector(true) >> sector_shift_};
  if (*ports_.backlog != backlog) *ports_.backlog = backlog;
  return channel_.next_decision();
}

[[gnu::noinline, gnu::flatten]] void DramController::decide_until(Time until) {
  do {
    const std::optional<DramChannel::Transfer> transfer = channel_.serve(channel_.next_decision());
    if (!transfer) continue;
    const Asker& asker = askers_[transfer->request.token];
    (*ports_.counts)[asker.site][Counter::kRowActivations] += transfer->opened_row ? 1 : 0;
    const int bytes = transfer->request.sectors << sector_shift_;
    moved_bytes_ += bytes;
    if (transfer->request.write) written_bytes_ += bytes;
    if (asker.tag != kNoItem)
      ports_.fills->send({.tag = asker.tag, .kind = asker.fill_kind}, transfer->done + return_latency_,
                         asker.source);
    askers_.remove(transfer->request.token);
  } while (channel_.next_decision() < until);
}

}  // namespace memwarp
