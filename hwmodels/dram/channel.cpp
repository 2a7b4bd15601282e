#include "hwmodels/dram/channel.hpp"

#include "common/bits.hpp"

namespace memwarp {

DramChannel::DramChannel(const DramConfig& config, int sector_bytes, int index)
    : queue_depth_(config.queue_depth),
      write_batch_(config.write_batch),
      writes_to_collect_(write_batch_ - mix_bits(index) % write_batch_),
      burst_(from_ns(sector_bytes * config.channels() / config.peak_gb_per_s())),
      activate_(from_ns(config.activate_ns)),
      precharge_(from_ns(config.precharge_ns)),
      read_(from_ns(config.read_ns)),
      row_cycle_(from_ns(config.row_cycle_ns)),
      activate_gap_(from_ns(config.activate_gap_ns)),
      turnaround_(from_ns(config.turnaround_ns)),
      refresh_interval_(from_ns(config.refresh_interval_ns)),
      refresh_(from_ns(config.refresh_share * config.refresh_interval_ns)),
      // However few the banks, each must be open for half of the time.
      bank_refresh_(std::min(from_ns(config.bank_refresh_ns), refresh_interval_ * config.banks / 2)),
      first_refreshed_bank_(index),
      banks_(config.banks),
      group_free_at_(config.bank_groups),
      next_refresh_(refresh_interval_ * (index + 1) / config.channels()) {
  for (size_t bank = 0; bank < banks_.size(); ++bank) banks_[bank].group = bank % group_free_at_.size();
}

Time DramChannel::enqueue(const DramRequest& request) {
  Queue& queue = request.write ? writes_ : reads_;
  const bool visible = queue.visible.size() < queue_depth_;
  if (visible) {
    queue.visible.push_back(request);
  } else {
    queue.waiting.push_back(request);
  }
  if (has_work()) {
    // The write that completes a batch releases older ones, which may be ready before it is.
    const Time ready = request.write ? request.arrival : ready_time(request);
    next_decision_ = std::min(next_decision_, std::max(ready, bus_free_at_));
  }
  const size_t beyond_room = queue.size() - std::min(queue.size(), std::max(queue_depth_, write_batch_));
  return request.arrival + static_cast<Time>(beyond_room) * request.sectors * burst_;
}

/// Fewer writes than a batch wait for more, unless the bus is turned their way already.
bool DramChannel::has_work() const {
  return !reads_.visible.empty() || writes_.size() >= (writing_ ? 1 : writes_to_collect_);
}

void DramChannel::choose_direction() {
  // Writes are drained, those that come meanwhile included, so reads wait longer the busier the channel is.
  // The limit only keeps a flood of writes from starving them.
  constexpr size_t kMaxBatchesInARow = 4;
  const bool had_its_turn = served_in_direction_ >= write_batch_ * (writing_ ? kMaxBatchesInARow : 1);
  const bool turn = writing_
                        ? !reads_.visible.empty() && (had_its_turn || writes_.visible.empty())
                        : writes_.size() >= writes_to_collect_ && (had_its_turn || reads_.visible.empty());
  if (!turn) return;
  writing_ = !writing_;
  writes_to_collect_ = write_batch_;
  served_in_direction_ = 0;
  bus_free_at_ += turnaround_;
}

/// Banks refresh in turn, behind the others' transfers. That costs little bandwidth, but an unlucky request
/// waits long, and a block is as slow as its unluckiest request.
void DramChannel::refresh_until(Time now) {
  if (now < next_refresh_) return;
  const Time latest = now - (now - next_refresh_) % refresh_interval_;
  bus_free_at_ = std::max(bus_free_at_, latest) + refresh_;
  for (Time command = latest; command >= next_refresh_ && command + bank_refresh_ > now;
       command -= refresh_interval_) {
    Bank& bank = banks_[(first_refreshed_bank_ + command / refresh_interval_) % banks_.size()];
    bank.open_row.reset();
    bank.activate_from = std::max(bank.activate_from, command + bank_refresh_);
  }
  next_refresh_ = latest + refresh_interval_;
}

/// A bank is prepared as soon as its request is there, while the bus carries other banks' data.
Time DramChannel::activation_time(const DramRequest& request) const {
  const Bank& bank = banks_[request.bank];
  return std::max({request.arrival + (bank.open_row ? precharge_ : 0), bank.activate_from, next_activation_});
}

Time DramChannel::ready_time(const DramRequest& request) const {
  const Bank& bank = banks_[request.bank];
  const Time row_open = bank.open_row == request.row ? request.arrival : activation_time(request) + activate_;
  return std::max(row_open, group_free_at_[bank.group]);
}

std::optional<DramChannel::Transfer> DramChannel::serve(Time now) {
  next_decision_ = kNever;
  if (!has_work()) return std::nullopt;
  refresh_until(now);
  choose_direction();
  if (now < bus_free_at_) {
    next_decision_ = bus_free_at_;
    return std::nullopt;
  }

  Queue& queue = writing_ ? writes_ : reads_;
  std::optional<size_t> oldest_ready;
  for (size_t position = 0; position < queue.visible.size(); ++position) {
    const DramRequest& request = queue.visible[position];
    const bool row_hit = banks_[request.bank].open_row == request.row;
    if (!row_hit && oldest_ready) continue;
    if (const Time ready = ready_time(request); ready > now) {
      next_decision_ = std::min(next_decision_, ready);
    } else if (row_hit) {
      return start(queue, position, now);
    } else {
      oldest_ready = position;
    }
  }
  if (oldest_ready) return start(queue, *oldest_ready, now);
  return std::nullopt;
}

DramChannel::Transfer DramChannel::start(Queue& queue, size_t position, Time now) {
  const DramRequest request = queue.visible[position];
  queue.visible.erase(queue.visible.begin() + static_cast<ptrdiff_t>(position));
  if (!queue.waiting.empty()) {
    queue.visible.push_back(queue.waiting.front());
    queue.visible.back().arrival = std::max(queue.visible.back().arrival, now);
    queue.waiting.pop_front();
  }

  Bank& bank = banks_[request.bank];
  const bool opened_row = bank.open_row != request.row;
  if (opened_row) {
    const Time activated = activation_time(request);
    bank.open_row = request.row;
    bank.activate_from = activated + row_cycle_;
    next_activation_ = activated + activate_gap_;
  }
  const Time duration = request.sectors * burst_;
  bus_free_at_ = now + duration;
  bus_busy_ += duration;
  bank.activate_from = std::max(bank.activate_from, bus_free_at_ + precharge_);
  // Back-to-back bursts must come from different bank groups.
  if (group_free_at_.size() > 1) group_free_at_[bank.group] = bus_free_at_ + burst_;
  ++served_in_direction_;
  next_decision_ = has_work() ? bus_free_at_ : kNever;
  return {request, bus_free_at_ + read_, opened_row};
}

}  // namespace memwarp
