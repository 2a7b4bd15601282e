#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>

#include "hwmodels/dram/scheduler.hpp"

namespace memwarp {

/// The timing of one channel: its queues, its bus, writes in batches, and refresh.
///
/// The owner calls serve() at next_decision() for as long as that is not kNever.
class DramChannel {
 public:
  struct Transfer {
    DramRequest request;
    Time done;  ///< When the last byte has crossed the bus.
    bool opened_row;
  };

  /// `index` staggers the channels' refreshes and write batches, which a stream would otherwise keep in step.
  DramChannel(const DramConfig& config, int sector_bytes, int index);

  /// Returns when the controller is expected to have room for the request.
  Time enqueue(const DramRequest& request);
  Time next_decision() const { return next_decision_; }
  /// Starts the transfer that the scheduler chooses at `now`, if there is one.
  std::optional<Transfer> serve(Time now);

  /// How long another read, or write, is expected to wait for room, for each of its sectors.
  Time wait_per_sector(bool write) const {
    const size_t queued = (write ? writes_ : reads_).count + 1;
    return static_cast<Time>(queued - std::min(queued, std::max(queue_depth_, write_batch_))) * burst_;
  }
  Time bus_busy() const { return bus_busy_; }

  /// For the host's cache, before enqueue().
  void preload_bank(uint32_t bank) const {
    banks_.preload_bank(bank);
    reads_.visible.preload_bank(bank);
    writes_.visible.preload_bank(bank);
  }

 private:
  /// The scheduler chooses among the oldest requests only; the rest wait their turn behind them.
  struct Queue {
    DramQueue visible;
    std::deque<DramRequest> waiting;
    size_t count = 0;  ///< Of both.
  };

  bool has_work() const;
  void choose_direction();
  void turn_bus(Time from);
  void refresh_until(Time now);
  void on_row_change(uint32_t bank);
  Transfer start(Queue& queue, PoolId id, Time now);

  size_t queue_depth_;
  size_t write_batch_;
  size_t writes_to_collect_;
  Time burst_;
  Time read_;
  Time turnaround_;
  Time refresh_interval_;
  Time refresh_;
  Time bank_refresh_;
  size_t first_refreshed_bank_;

  std::shared_ptr<const DramScheduler> scheduler_;
  DramBanks banks_;
  Queue reads_;
  Queue writes_;
  bool writing_ = false;
  size_t served_in_direction_ = 0;
  Time bus_free_at_ = 0;  ///< For column commands, which lead their data by the read latency.
  Time next_refresh_;
  Time next_decision_ = kNever;
  Time bus_busy_ = 0;
};

}  // namespace memwarp
