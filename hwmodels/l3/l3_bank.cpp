#include "hwmodels/l3/l3_bank.hpp"

namespace memwarp {

L3Bank::L3Bank(const L3Config& config, const LineGeometry& geometry, Clock clock, WriteBackCache& contents,
               DramAddressMap map, Time return_latency, Ports ports)
    : ports_(ports),
      geometry_(geometry),
      contents_(&contents),
      map_(std::move(map)),
      time_per_byte_(clock.cycles(1 / config.bytes_per_cycle)),
      return_latency_(return_latency) {}

void L3Bank::begin_launch() {
  port_ = {};
  *ports_.backlog = {};
}

void L3Bank::receive(const Request& request) {
  if (request.kind == Request::Kind::kFill) {
    mshrs_.complete(request.tag, [&](PoolId id) {
      Waiter& waiter = waiters_[id];
      if (--waiter.waits != 0) return;
      reply(std::max(request.time, waiter.ready), waiter);
      waiters_.remove(id);
    });
    return;
  }
  const Time ready = port_.acquire(request.time, request.payload_bytes * time_per_byte_);
  request.kind == Request::Kind::kWrite ? write(request) : read(request, ready);
}

void L3Bank::read(const Request& request, Time ready) {
  WriteBackCache::Read read;
  int fetched_bytes = request.payload_bytes;
  if (request.sectors == 0) {
    read.outcome = {.fill = mshrs_.bypass(waiters_.next_id()), .waits = 1};
  } else {
    CacheLine& line = contents_->read({request.index, request.line, request.sectors}, 0, read);
    mshrs_.join(line, request.sectors, waiters_.next_id(), read.outcome);
    fetched_bytes = geometry_.bytes_of(read.outcome.fetch);
    Counts& counts = (*ports_.counts)[request.site];
    counts[Counter::kL3ReadSectors] += count_sectors(request.sectors);
    counts[Counter::kL3HitSectors] += count_sectors(read.outcome.hits);
    write_back(request, read.writeback);
  }
  if (read.outcome.fill != kNoItem) {
    ports_.dram->send({.index = request.index,
                       .site = request.site,
                       .tag = read.outcome.fill,
                       .source = request.target,
                       .payload_bytes = static_cast<uint16_t>(fetched_bytes),
                       .kind = Request::Kind::kFetch},
                      request.time, request.target);
  }
  const Waiter waiter{ready, request.tag, request.source, request.fill_kind, read.outcome.waits};
  if (waiter.waits == 0) return reply(ready, waiter);
  waiters_.add(waiter);
}

void L3Bank::write(const Request& request) {
  if (request.sectors == 0) {
    ports_.dram->send(request);
    return;
  }
  (*ports_.counts)[request.site][Counter::kL3WriteSectors] += count_sectors(request.sectors);
  // L2 has merged what was only partly written.
  write_back(request, contents_->write({request.index, request.line, request.sectors}, request.sectors,
                                       nullptr, ports_.counts->writer_of(request.site)));
}

void L3Bank::write_back(const Request& cause, const Writeback& victim) {
  if (victim.sectors == 0) return;
  ports_.dram->send({.index = map_.channel_of(victim.line).index,
                     .site = ports_.counts->site_of_writer(victim.writer, victim.line),
                     .payload_bytes = static_cast<uint16_t>(geometry_.bytes_of(victim.sectors)),
                     .kind = Request::Kind::kWrite},
                    cause.time, cause.target);
}

void L3Bank::reply(Time time, const Waiter& waiter) const {
  if (waiter.tag != kNoItem)
    ports_.fills->send({.tag = waiter.tag, .kind = waiter.fill_kind}, time + return_latency_, waiter.source);
}

Time L3Bank::advance(Time until) {
  const Time own = std::max<Time>(port_.free_at() - until - return_latency_, 0) / geometry_.line_bytes;
  *ports_.backlog = {own + ports_.dram_backlog->read_time_per_byte,
                     own + ports_.dram_backlog->write_time_per_byte};
  // It falls even while nothing comes.
  return *ports_.backlog == Backlog{} ? kNever : until + return_latency_;
}

}  // namespace memwarp
