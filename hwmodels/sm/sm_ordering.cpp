#include <algorithm>
#include <cstdint>

#include "hwmodels/sm/sm.hpp"

namespace memwarp {

void Sm::arrive_at_barrier(Time now, Warp& warp, const stream::Barrier& arrival) {
  Block& block = blocks_[warp.block];
  Barrier& barrier = block.barriers[arrival.id];
  barrier = {barrier.arrived + 1, arrival.warps, std::max(barrier.latest, now)};
  block.barriers_in_use |= 1U << arrival.id;
  if (arrival.waits) {
    warp.barrier = static_cast<int8_t>(arrival.id);
    warp.stalled_since = now;
  }
  release_if_complete(now, warp.block, arrival.id);
}

void Sm::release_if_complete(Time now, uint32_t block, uint32_t id) {
  Barrier& barrier = blocks_[block].barriers[id];
  if (barrier.arrived < (barrier.expected == 0 ? blocks_[block].running_warps : barrier.expected)) return;
  Time release = barrier_unit_.acquire(std::max(barrier.latest, now), barrier.arrived * barrier_interval_) +
                 barrier_latency_;
  barrier = {};
  blocks_[block].barriers_in_use &= ~(1U << id);
  for (Warp& warp : std::span(warps_).subspan(size_t{block} * warps_per_block_, warps_per_block_)) {
    if (warp.barrier != static_cast<int8_t>(id)) continue;
    warp.barrier = -1;
    warp.charge(WarpState::kBarrier, release - warp.stalled_since);
    events_.push({release, warp.id, WarpEvent::Kind::kItem});
    release += barrier_interval_;
  }
}

void Sm::post(const Signal& signal) {
  if (launch_.info->blocks_cooperate()) {
    ports_.signal_board->send(signal);
  } else {
    own_board_.receive(signal);
  }
}

void Sm::signal(Time now, Time due, uint64_t block, stream::Semaphore semaphore) {
  post({now, Signal::Kind::kSignal, block, semaphore, due});
}

void Sm::issue_with_semaphores(Time now, Warp& warp, const Instruction& instruction) {
  if (is_bulk(instruction.op)) return issue_bulk(now, warp, instruction.op == OpClass::kBulkLoad);
  const uint64_t block = blocks_[warp.block].number;
  const SmConfig& config = config_->sm;
  const Clock clock = config_->sm_clock();
  stream::Semaphore semaphore;
  for (bool more = true; more;) {
    const stream::Access access = warp.reader.access();
    semaphore = access.semaphore();
    more = access.continues;
    if (semaphore.counter == 0) continue;
    if (instruction.op == OpClass::kSignal) {
      const double way_cycles = instruction.parameter != 0 ? config.cluster_barrier_cycles : 0;
      signal(now, now + barrier_latency_ + clock.cycles(way_cycles), block, semaphore);
    }
    if (instruction.op == OpClass::kSignalAfterCopies) signal_after_copies(now, warp, semaphore);
    if (instruction.op != OpClass::kGroupTensor) continue;
    const Time duration =
        clock.cycles(std::max(instruction.parameter * config.schedulers / config.tensor.group_macs_per_cycle,
                              config.tensor.group_min_cycles));
    const Time end = std::max(schedulers_[warp.scheduler].hold(Pipe::kTensor, now, duration),
                              lsu_.read_operands(now, semaphore.count));
    signal(now, end + clock.cycles(config.tensor.latency_cycles + config.tensor.group_latency_cycles), block,
           semaphore);
  }
  if (instruction.op != OpClass::kAwait) return on_segment(now, warp);
  warp.stalled_since = now + (instruction.parameter != 0 ? clock.cycles(config.await_cycles) : 0);
  warp.charge(WarpState::kLongScoreboard, warp.stalled_since - now);
  const Answer wake{
      .tag = warp.id, .target = ports_.gpc, .sm = ports_.memory.sm, .kind = Answer::Kind::kWake};
  semaphore.counter == 0 ? end_wait(wake) : post({now, Signal::Kind::kAwait, block, semaphore, now, wake});
}

void Sm::end_wait(const Answer& wake) {
  const Warp& warp = warps_[wake.tag];
  const Time end = std::max(wake.time, warp.stalled_since);
  warp.charge(WarpState::kBarrier, end - warp.stalled_since);
  events_.push({end, warp.id, WarpEvent::Kind::kSegment});
}

void Sm::issue_bulk(Time now, Warp& warp, bool loads) {
  const PoolId id = bulk_loads_.add({blocks_[warp.block].number});
  BulkLoad& copy = bulk_loads_[id];
  Time done = now;
  for (bool more = true; more;) {
    const stream::Access access = warp.reader.access();
    more = access.continues;
    if (access.semaphore().counter != 0) copy.semaphores.push_back(access.semaphore());
    if (access.lanes == 0) continue;
    const LoadStoreUnit::Issued part = lsu_.copy_in_bulk(now, origin_of(warp, kBulkWaiter + id), access);
    copy.fills += part.waits;
    done = part.ready;
  }
  if (!loads) warp.stores_drained = std::max(warp.stores_drained, done);
  if (copy.fills == 0) {
    for (const stream::Semaphore semaphore : copy.semaphores) signal(now, done, copy.block, semaphore);
    bulk_loads_.remove(id);
  }
  on_segment(now, warp);
}

void Sm::on_bulk_fill(Time now, PoolId id) {
  BulkLoad& copy = bulk_loads_[id];
  if (--copy.fills > 0) return;
  for (const stream::Semaphore semaphore : copy.semaphores)
    signal(now, now + l1_latency_, copy.block, semaphore);
  bulk_loads_.remove(id);
}

void Sm::signal_after_copies(Time now, const Warp& warp, stream::Semaphore semaphore) {
  Block& block = blocks_[warp.block];
  int fills = 0;
  for (const Slot& slot : std::span(warp.slots, launch_.schedule->copy_slots)) fills += slot.fills;
  if (fills == 0) return signal(now, now + barrier_latency_, block.number, semaphore);
  block.copy_signals.push_back({warp.id, fills, semaphore});
}

void Sm::on_copy_fill(Time now, const Warp& warp) {
  lsu_.write_copied_line(now);
  Block& block = blocks_[warp.block];
  if (block.copy_signals.empty()) return;
  for (CopySignal& due : block.copy_signals) {
    if (due.warp == warp.id && --due.fills == 0) signal(now, now + l1_latency_, block.number, due.semaphore);
  }
  std::erase_if(block.copy_signals, [](const CopySignal& due) { return due.fills == 0; });
}

}  // namespace memwarp
