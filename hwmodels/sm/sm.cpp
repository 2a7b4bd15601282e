#include "hwmodels/sm/sm.hpp"

#include <ranges>
#include <utility>

namespace memwarp {
namespace {

/// A fill names its waiter as a warp above a slot. One more slot number stands for a result that nothing
/// uses.
constexpr uint32_t kSlotBits = 7;
constexpr uint32_t kUntracked = 64;
/// A wait this short is not worth an event of its own, so such warps are served as they come.
constexpr double kChoiceSlackCycles = 8;
constexpr int kForeseenContenders = 8;

/// The slots of all groups of copies but the open one and the `pending` before it.
SlotMask older_copies(uint32_t open, int pending) {
  static_assert(kCopySlots == 16);
  return std::rotl(static_cast<uint16_t>(low_bits(kCopySlots - 1 - pending)), static_cast<int>(open + 1));
}

}  // namespace

Sm::Sm(const GpuConfig& config, const WhatIf& what_if, uint32_t index, Ports ports)
    : ports_(ports),
      port_(config.crossbar.sm_read_bytes_per_cycle, config.l2_clock()),
      choice_slack_(config.sm.oldest_first ? config.sm_clock().cycles(kChoiceSlackCycles) : kNever / 2),
      shared_fp64_(config.sm.shares_fp64() ? &fp64_ : nullptr),
      l1_latency_(config.sm_clock().cycles(config.l1.latency_cycles)),
      store_drain_(config.sm_clock().cycles(config.launch.store_drain_cycles)),
      code_(config.sm.code_cache, config.sm_clock()),
      lsu_(config, what_if, ports.memory),
      config_(&config),
      index_(index),
      barrier_latency_(config.sm_clock().cycles(config.sm.barrier_cycles)),
      barrier_interval_(config.sm_clock().cycles(config.sm.barrier_warp_cycles)),
      warp_interval_(config.sm_clock().cycles(config.launch.warp_interval_cycles)),
      own_board_([this](const Answer& wake) { end_wait(wake); }) {}

void Sm::begin_launch(const Launch& launch) {
  const SmConfig& config = config_->sm;
  launch_ = launch;
  warps_per_block_ = launch.info->warps_per_block();
  blocks_.assign(ceil_div<uint32_t>(launch.block_slots - index_, config.count), {});
  warps_.clear();
  warps_.resize(blocks_.size() * warps_per_block_);
  slots_.assign(warps_.size() * launch.schedule->slot_count, {});
  for (uint32_t id = 0; Warp & warp : warps_) {
    warp.id = id++;
    warp.block = static_cast<uint16_t>(warp.id / warps_per_block_);
    warp.scheduler = static_cast<uint8_t>(warp.id % config.schedulers);
    warp.times = &ports_.warp_times->back();
    warp.slots = slots_.data() + size_t{warp.id} * launch.schedule->slot_count;
    const uint64_t block_slot = uint64_t{warp.block} * config.count + index_;
    warp.local_memory = local_memory_of(*launch.info, block_slot, warp.id % warps_per_block_);
  }
  schedulers_.assign(config.schedulers, {});
  contenders_.assign(config.schedulers, {});
  const double port_shares = config_->crossbar.port_shares(index_, launch.block_slots, config.count);
  lsu_.begin_launch(launch.carveout_bytes, launch.info->cluster != Dim3{}, port_shares);
  code_.begin_launch(launch.schedule->steps.size());
  own_board_.begin_launch(1);
  port_ = Link(config_->crossbar.sm_read_bytes_per_cycle * port_shares, config_->l2_clock());
  warp_launcher_ = barrier_unit_ = fp64_ = {};
  last_resumed_ = ~uint32_t{0};
  last_activity_ = active_ = active_until_ = 0;
}

// Of these functions, only on_step() and on_exit() touch what other warps share in order of time, so only
// they need to be reached through an event. The others may run ahead of the clock.

void Sm::await_operands(Time from, Warp& warp) {
  // An exiting warp waits for everything.
  SlotMask waits = ~SlotMask{0};
  if (warp.step != nullptr) {
    warp.times = &(*ports_.warp_times)[warp.step->instruction];
    preload(warp.slots + std::max<int>(warp.step->slot, 0));
    waits = warp.step->waits;
    if (warp.step->pending_copies >= 0) waits |= older_copies(warp.copy_group, warp.step->pending_copies);
  }
  warp.is_blocked = (waits & warp.outstanding) != 0;
  warp.stalled_since = from;
  if (warp.is_blocked) return;

  Time ready = from;
  waits &= warp.unexpired;
  if (waits != 0) {
    int latest = 0;
    for_each_bit(waits, [&](int slot) {
      if (warp.slots[slot].ready <= ready) return;
      ready = warp.slots[slot].ready;
      latest = slot;
    });
    warp.unexpired ^= waits;
    const bool is_long = ((launch_.schedule->long_slots >> latest) & 1) != 0;
    warp.charge(is_long ? WarpState::kLongScoreboard : WarpState::kShortScoreboard, ready - from);
  }
  if (warp.step == nullptr) {
    warp.charge(WarpState::kDrain, std::max<Time>(warp.stores_drained - ready, 0));
    ready = std::max(ready, warp.stores_drained);
  }
  if (warp.step != nullptr && warp.step->may_reach_l2)
    lsu_.foresee(warp.reader.next_access(), warp.local_memory);
  events_.push({ready, warp.id, warp.step != nullptr ? WarpEvent::Kind::kStep : WarpEvent::Kind::kExit});
}

void Sm::on_item(Time now, Warp& warp) {
  while (warp.reader.has_item() && warp.reader.at_barrier()) {
    const stream::Barrier arrival = warp.reader.barrier();
    arrive_at_barrier(now, warp, arrival);
    if (arrival.waits) return;
  }
  warp.step = nullptr;
  if (warp.reader.has_item()) {
    const StreamReader::RunItem item = warp.reader.run();
    if (!warp.is_counted) ports_.memory.counter->count_run(item);
    warp.step = &launch_.schedule->steps[launch_.schedule->first_step[item.run]];
  }
  await_operands(now, warp);
}

void Sm::on_segment(Time now, Warp& warp) {
  const SegmentCost& cost = warp.step->cost;
  Scheduler::Outcome outcome = schedulers_[warp.scheduler].issue(now, cost, shared_fp64_);
  warp.charge(WarpState::kSelected, cost.issue);
  warp.charge(WarpState::kWait, cost.alone - cost.issue);
  warp.charge(WarpState::kNotSelected, outcome.not_selected);
  warp.charge(WarpState::kMathPipeThrottle, outcome.pipe_throttle);
  if (code_.can_miss()) {
    const Time fetched =
        code_.fetch(now, warp.step - launch_.schedule->steps.data(), warp.step->instructions);
    warp.charge(WarpState::kNoInstruction, std::max<Time>(fetched - outcome.end, 0));
    outcome.end = std::max(outcome.end, fetched);
  }
  if (warp.step->ends_run) return on_item(outcome.end, warp);
  ++warp.step;
  await_operands(outcome.end, warp);
}

void Sm::issue_to_mio(Time now, Warp& warp) {
  const int slot = warp.step->slot == Step::kCopySlot ? warp.copy_group : warp.step->slot;
  const OpClass op = warp.step->op;
  LoadStoreUnit::Issued issued{now, now};
  WarpState stall = WarpState::kMioThrottle;
  if (op == OpClass::kShuffle) {
    issued = lsu_.shuffle(now, warp.scheduler, warp.step->passes);
  } else {
    const LoadStoreUnit::Origin origin =
        origin_of(warp, warp.id << kSlotBits | (slot == Step::kNoSlot ? kUntracked : slot));
    for (bool more = true; more;) {
      const stream::Access access = warp.reader.access();
      const LoadStoreUnit::Issued part = lsu_.access(now, origin, access);
      issued = {part.queued, std::max(issued.ready, part.ready), issued.waits + part.waits};
      if (is_cached(access.space)) stall = WarpState::kLgThrottle;
      if (op == OpClass::kStore && access.space == Space::kGlobal && access.lanes != 0)
        warp.stores_drained = part.queued + store_drain_;
      more = access.continues;
    }
  }
  if (slot != Step::kNoSlot) {
    Slot& result = warp.slots[slot];
    result = {std::max(result.ready, issued.ready), result.fills + issued.waits};
    warp.unexpired |= SlotMask{1} << slot;
    if (issued.waits > 0) warp.outstanding |= SlotMask{1} << slot;
  }
  warp.charge(stall, issued.queued - now);
  issued.queued == now ? on_segment(now, warp)
                       : events_.push({issued.queued, warp.id, WarpEvent::Kind::kSegment});
}

void Sm::choose_at(Time time, uint32_t scheduler) {
  if (time >= contenders_[scheduler].next_choice) return;
  contenders_[scheduler].next_choice = time;
  events_.push({time, scheduler, WarpEvent::Kind::kChoice});
}

// Serving the oldest first staggers the ends of an SM's blocks, which spreads the last wave over the SMs.
void Sm::on_ready(Time now, Warp& warp) {
  const bool uses_mio = warp.step->uses_mio;
  const Time port_free = schedulers_[warp.scheduler].free_at();
  const Time queue_free = uses_mio ? lsu_.has_room_at(warp.scheduler) : 0;
  const Time turn = std::max(port_free, queue_free);
  if (turn - now <= choice_slack_) return on_step(now, warp);
  const WarpState throttle = warp.step->may_reach_l2 ? WarpState::kLgThrottle : WarpState::kMioThrottle;
  std::vector<Contenders::Entry>& entries = contenders_[warp.scheduler].entries;
  const uint64_t rank = blocks_[warp.block].number;
  entries.insert(
      std::ranges::find_if(entries, [&](const Contenders::Entry& other) { return other.age_rank <= rank; }),
      {rank, warp.id, uses_mio, queue_free > port_free ? throttle : WarpState::kNotSelected});
  warp.stalled_since = now;
  choose_at(turn - choice_slack_, warp.scheduler);
}

[[gnu::noinline, gnu::flatten]] void Sm::on_choice(Time now, uint32_t scheduler) {
  Contenders& contenders = contenders_[scheduler];
  if (now != contenders.next_choice) return;
  contenders.next_choice = kNever;
  for (std::vector<Contenders::Entry>& entries = contenders.entries; !entries.empty();) {
    const Time port_free = schedulers_[scheduler].free_at();
    const Time queue_free = lsu_.has_room_at(static_cast<int>(scheduler));
    auto chosen = entries.rbegin();
    while (queue_free - now > choice_slack_ && chosen != entries.rend() && chosen->uses_mio) ++chosen;
    if (chosen == entries.rend())
      return choose_at(std::max(port_free, queue_free) - choice_slack_, scheduler);
    if (port_free - now > choice_slack_) return choose_at(port_free - choice_slack_, scheduler);
    Warp& warp = warps_[chosen->warp];
    warp.charge(chosen->state, now - warp.stalled_since);
    entries.erase(std::next(chosen).base());
    on_step(now, warp);
  }
}

void Sm::on_step(Time now, Warp& warp) {
  const Step& step = *warp.step;
  if (step.commits_copies) warp.copy_group = (warp.copy_group + 1) % kCopySlots;
  if (!step.uses_mio) return on_segment(now, warp);
  if (has_semaphores(step.op))
    return issue_with_semaphores(now, warp, launch_.info->code.instructions[step.instruction]);
  // A GPU queues a warp's successive stores together, which is what lets L1 merge them.
  if (const bool writes = step.op != OpClass::kLoad;
      step.may_reach_l2 && lsu_.is_full(writes) && !(step.follows_store && lsu_.holds_stores())) {
    warp.stalled_since = now;
    // A scheduler stays with a warp for as long as it can issue, so the warp's accesses stay together.
    std::deque<uint32_t>& throttled = throttled_[writes ? 1 : 0];
    return warp.id == last_resumed_ ? throttled.push_front(warp.id) : throttled.push_back(warp.id);
  }
  issue_to_mio(now, warp);
}

[[gnu::noinline, gnu::flatten]] void Sm::resume_throttled(Time now, bool writes) {
  for (std::deque<uint32_t>& throttled = throttled_[writes ? 1 : 0];
       !throttled.empty() && !lsu_.is_full(writes);) {
    Warp& warp = warps_[last_resumed_ = throttled.front()];
    throttled.pop_front();
    const Time resumed = std::max(now, warp.stalled_since);
    warp.charge(warp.step->state_when_full, resumed - warp.stalled_since);
    issue_to_mio(resumed, warp);
  }
}

void Sm::on_fill(Time now, uint32_t waiter) {
  if (waiter >= kBulkWaiter) return on_bulk_fill(now, waiter - kBulkWaiter);
  const uint32_t slot = waiter & low_bits(kSlotBits);
  if (slot == kUntracked) return;
  Warp& warp = warps_[waiter >> kSlotBits];
  Slot& result = warp.slots[slot];
  result.ready = std::max(result.ready, now + l1_latency_);
  if (slot < launch_.schedule->copy_slots) on_copy_fill(now, warp);
  if (--result.fills > 0) return;
  warp.outstanding &= ~(SlotMask{1} << slot);
  if (warp.is_blocked) await_operands(warp.stalled_since, warp);
}

void Sm::on_answer(Arrival answer) {
  last_activity_ = std::max(last_activity_, answer.time);
  lsu_.on_answer(answer.kind, answer.tag, [&](uint32_t waiter) { on_fill(answer.time, waiter); });
  const bool writes = answer.kind != Answer::Kind::kReadData;
  if (!throttled_[writes ? 1 : 0].empty()) resume_throttled(answer.time, writes);
}

void Sm::on_notice(const Answer& notice) {
  if (notice.kind == Answer::Kind::kWriteDone) return on_answer({notice.time, notice.tag, notice.kind});
  notice.kind == Answer::Kind::kBlock ? start_block(notice.time, *notice.block) : end_wait(notice);
}

[[gnu::flatten]] void Sm::foresee(Time until, Lead lead) const {
  const auto foresee_warp = [&](const Warp& warp, Lead own_lead) {
    if (own_lead == Lead::kFar) {
      preload(&warp);
      preload(&warp.reader);
    } else if (own_lead == Lead::kNear) {
      warp.reader.preload_next();
      preload(warp.slots);
    } else if (warp.step != nullptr && warp.step->may_reach_l2) {
      lsu_.foresee(warp.reader.next_access(), warp.local_memory);
    }
  };
  events_.for_each_before(until, [&](const WarpEvent& event) {
    if (event.kind == WarpEvent::Kind::kStep) return foresee_warp(warps_[event.warp], lead);
    if (event.kind != WarpEvent::Kind::kChoice) return;
    for (const Contenders::Entry& entry :
         contenders_[event.warp].entries | std::views::reverse | std::views::take(kForeseenContenders))
      foresee_warp(warps_[entry.warp], lead);
  });
  data_.for_each_before(until, [&](const Arrival& arrival) {
    lsu_.mshrs().foresee(arrival.tag, lead, [&](uint32_t waiter) {
      if (waiter >= kBulkWaiter) return;
      const Warp& warp = warps_[waiter >> kSlotBits];
      foresee_warp(warp, lead == Lead::kNear ? Lead::kFar : Lead::kNear);
    });
  });
}

[[gnu::flatten]] Time Sm::advance(Time until) {
  while (true) {
    // Warps bring about no answers, so they can all run up to the next one.
    const Time next_answer = std::min(data_.next_time(), notices_.next_time());
    for (const Time stop = std::min(until, next_answer); events_.next_time() < stop;) {
      const WarpEvent event = events_.pop();
      if (event.kind == WarpEvent::Kind::kStep) [[likely]] {
        on_ready(event.time, warps_[event.warp]);
      } else if (event.kind == WarpEvent::Kind::kChoice) {
        on_choice(event.time, event.warp);
      } else if (event.kind == WarpEvent::Kind::kSegment) {
        on_segment(event.time, warps_[event.warp]);
      } else {
        Warp& warp = warps_[event.warp];
        event.kind == WarpEvent::Kind::kItem ? on_item(event.time, warp) : on_exit(event.time, warp);
      }
    }
    if (next_answer >= until) return std::min({next_answer, events_.next_time(), lsu_.release_stores(until)});
    next_answer == data_.next_time() ? on_answer(data_.pop()) : on_notice(notices_.pop());
  }
}

[[gnu::noinline]] void Sm::start_block(Time start, const ResidentBlock& resident) {
  const uint32_t index = resident.block_slot / config_->sm.count;
  Block& block = blocks_[index];
  block.number = resident.number;
  block.block_slot = resident.block_slot;
  block.running_warps = warps_per_block_;
  if (running_blocks_++ == 0) active_until_ = start;
  for (uint32_t number = 0; number < warps_per_block_; ++number) {
    Warp& warp = warps_[index * warps_per_block_ + number];
    warp.is_counted = resident.is_counted;
    warp.reader.open(resident.trace, number);
    on_item(warp_launcher_.acquire(start, warp_interval_), warp);
  }
}

[[gnu::noinline]] void Sm::on_exit(Time now, const Warp& warp) {
  Block& block = blocks_[warp.block];
  --block.running_warps;
  for_each_bit(block.barriers_in_use, [&](int barrier) { release_if_complete(now, warp.block, barrier); });
  if (block.running_warps > 0) return;

  post({now, Signal::Kind::kBlockEnd, block.number});
  for_each_bit(std::exchange(block.barriers_in_use, 0), [&](int barrier) { block.barriers[barrier] = {}; });
  --running_blocks_;
  active_ += std::max<Time>(now - active_until_, 0);
  active_until_ = std::max(now, active_until_);
  last_activity_ = std::max(last_activity_, now);
  ports_.dispatcher->send({now, block.block_slot});
}

std::string_view Sm::waits_for() const {
  if (running_blocks_ == 0) return {};
  if (std::ranges::any_of(warps_, &Warp::is_blocked) || lsu_.is_full(false) || lsu_.is_full(true))
    return "memory";
  const bool at_barrier = std::ranges::any_of(warps_, [](const Warp& warp) { return warp.barrier >= 0; });
  return at_barrier ? "a barrier that never fills" : "a signal that never comes";
}

void Sm::add_busy(Time now, Figures<Busy>& busy) const {
  const SmConfig& config = config_->sm;
  const auto add = [&](Busy unit, Time time, int units_per_sm = 1) {
    busy[unit] += static_cast<double>(time) / (config.count * units_per_sm);
  };
  add(Busy::kSmActive, active_ + (running_blocks_ != 0 ? std::max<Time>(now - active_until_, 0) : 0));
  add(Busy::kL1, lsu_.busy());
  add(Busy::kFp64, fp64_.busy());
  add(Busy::kSmToGpc, lsu_.port_busy());
  add(Busy::kGpcToSm, port_.busy());
  for (const Scheduler& scheduler : schedulers_) {
    add(Busy::kIssue, scheduler.issue_busy(), config.schedulers);
    for (int pipe = 0; pipe < kPipeCount; ++pipe)
      add(static_cast<Busy>(static_cast<int>(Busy::kAlu) + pipe), scheduler.pipe_busy(pipe),
          config.schedulers);
  }
}

}  // namespace memwarp
