#include "hwmodels/dram/channel.hpp"

#include "common/bits.hpp"

namespace memwarp {

DramChannel::DramChannel(const DramConfig& config, int sector_bytes, int index)
    : queue_depth_(config.queue_depth),
      write_batch_(config.write_batch),
      writes_to_collect_(write_batch_ - mix_bits(index) % write_batch_),
      burst_(from_ns(sector_bytes * config.channels() / config.peak_gb_per_s())),
      read_(from_ns(config.read_ns)),
      turnaround_(from_ns(config.turnaround_ns)),
      refresh_interval_(from_ns(config.refresh_interval_ns)),
      refresh_(from_ns(config.refresh_share * config.refresh_interval_ns)),
      // However few the banks, each must be open for half of the time.
      bank_refresh_(std::min(from_ns(config.bank_refresh_ns), refresh_interval_ * config.banks / 2)),
      first_refreshed_bank_(index),
      scheduler_(find_policy<DramSchedulerPolicy>(config.scheduler).make()),
      banks_(config, burst_),
      reads_{DramQueue(config.queue_depth, config.banks)},
      writes_{DramQueue(config.queue_depth, config.banks)},
      next_refresh_(refresh_interval_ * (index + 1) / config.channels()) {}

Time DramChannel::enqueue(const DramRequest& request) {
  const Time admitted = request.arrival + request.sectors * wait_per_sector(request.write);
  Queue& queue = request.write ? writes_ : reads_;
  if (queue.count++ < queue_depth_) {
    queue.visible.add(request, banks_.is_row_hit(request));
  } else {
    queue.waiting.push_back(request);
  }
  if (next_decision_ > bus_free_at_ && has_work()) {
    // The write that completes a batch releases older ones, which may be ready before it is.
    const Time ready = request.write ? request.arrival : banks_.ready_time(request);
    next_decision_ = std::min(next_decision_, std::max(ready, bus_free_at_));
  }
  return admitted;
}

/// Fewer writes than a batch wait for more, unless the bus is turned their way already.
bool DramChannel::has_work() const {
  return reads_.count != 0 || writes_.count >= (writing_ ? 1 : writes_to_collect_);
}

void DramChannel::choose_direction() {
  // Writes are drained, those that come meanwhile included, so reads wait longer the busier the channel is.
  // The limit only keeps a flood of writes from starving them.
  constexpr size_t kMaxBatchesInARow = 4;
  const bool had_its_turn = served_in_direction_ >= write_batch_ * (writing_ ? kMaxBatchesInARow : 1);
  const bool turn = writing_ ? reads_.count != 0 && (had_its_turn || writes_.count == 0)
                             : writes_.count >= writes_to_collect_ && (had_its_turn || reads_.count == 0);
  if (turn) turn_bus(bus_free_at_);
}

void DramChannel::turn_bus(Time from) {
  writing_ = !writing_;
  writes_to_collect_ = write_batch_;
  served_in_direction_ = 0;
  bus_free_at_ = from + turnaround_;
}

/// Banks refresh in turn, behind the others' transfers. That costs little bandwidth, but an unlucky request
/// waits long, and a block is as slow as its unluckiest request.
[[gnu::noinline]] void DramChannel::refresh_until(Time now) {
  const Time latest = now - (now - next_refresh_) % refresh_interval_;
  bus_free_at_ = std::max(bus_free_at_, latest) + refresh_;
  for (Time command = latest; command >= next_refresh_ && command + bank_refresh_ > now;
       command -= refresh_interval_) {
    const auto bank =
        static_cast<uint32_t>((first_refreshed_bank_ + command / refresh_interval_) % banks_.size());
    banks_.close_until(bank, command + bank_refresh_);
    on_row_change(bank);
  }
  next_refresh_ = latest + refresh_interval_;
}

void DramChannel::on_row_change(uint32_t bank) {
  reads_.visible.on_row_change(bank, banks_);
  writes_.visible.on_row_change(bank, banks_);
}

[[gnu::always_inline]] inline DramChannel::Transfer DramChannel::start(Queue& queue, PoolId id, Time now) {
  const bool is_row_hit = queue.visible.is_row_hit(id);
  const DramRequest request = queue.visible.take(id);
  if (!is_row_hit) {
    banks_.open_row(request);
    on_row_change(request.bank);
  }
  if (queue.count-- > queue_depth_) {
    DramRequest next = queue.waiting.front();
    queue.waiting.pop_front();
    next.arrival = std::max(next.arrival, now);
    queue.visible.add(next, banks_.is_row_hit(next));
  }

  const Time duration = request.sectors * burst_;
  bus_free_at_ = now + duration;
  bus_busy_ += duration;
  banks_.transfer_until(request.bank, bus_free_at_);
  ++served_in_direction_;
  next_decision_ = has_work() ? bus_free_at_ : kNever;
  return {request, bus_free_at_ + read_, !is_row_hit};
}

std::optional<DramChannel::Transfer> DramChannel::serve(Time now) {
  next_decision_ = kNever;
  if (!has_work()) return std::nullopt;
  if (now >= next_refresh_) refresh_until(now);
  choose_direction();
  if (now < bus_free_at_) {
    next_decision_ = bus_free_at_;
    return std::nullopt;
  }
  Queue& queue = writing_ ? writes_ : reads_;
  const DramScheduler::Choice choice = scheduler_->choose(queue.visible, banks_, now);
  if (choice.request != kNoItem) return start(queue, choice.request, now);
  next_decision_ = choice.retry;
  // Reads do not wait for the last writes of a batch, whose bank may be refreshing.
  if (writing_ && reads_.count != 0 && served_in_direction_ != 0 && choice.retry - now > 2 * turnaround_) {
    turn_bus(now);
    next_decision_ = bus_free_at_;
  }
  return std::nullopt;
}

}  // namespace memwarp
