#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "hwmodels/dram/dram_config.hpp"
#include "hwmodels/time.hpp"

namespace memwarp {

struct DramRequest {
  Time arrival = 0;
  uint32_t row = 0;
  uint32_t token = 0;  ///< The caller's own; handed back with the transfer.
  uint16_t bank = 0;
  uint8_t sectors = 0;
  bool write = false;
};

/// One channel and its controller: open rows, row hits first, writes in batches, refresh.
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
  /// Starts the best transfer that is ready at `now`, if there is one.
  std::optional<Transfer> serve(Time now);

  Time bus_busy() const { return bus_busy_; }

 private:
  struct Bank {
    std::optional<uint32_t> open_row;
    Time activate_from = 0;  ///< The earliest time at which another row can be opened.
    uint32_t group = 0;
  };
  /// The controller chooses among the oldest requests only; the rest wait their turn behind them.
  struct Queue {
    std::vector<DramRequest> visible;
    std::deque<DramRequest> waiting;
    size_t size() const { return visible.size() + waiting.size(); }
  };

  bool has_work() const;
  void choose_direction();
  void refresh_until(Time now);
  Time activation_time(const DramRequest& request) const;
  Time ready_time(const DramRequest& request) const;
  Transfer start(Queue& queue, size_t position, Time now);

  size_t queue_depth_;
  size_t write_batch_;
  size_t writes_to_collect_;
  Time burst_;
  Time activate_;
  Time precharge_;
  Time read_;
  Time row_cycle_;
  Time activate_gap_;
  Time turnaround_;
  Time refresh_interval_;
  Time refresh_;
  Time bank_refresh_;
  size_t first_refreshed_bank_;

  std::vector<Bank> banks_;
  std::vector<Time> group_free_at_;
  Queue reads_;
  Queue writes_;
  bool writing_ = false;
  size_t served_in_direction_ = 0;
  Time bus_free_at_ = 0;  ///< For column commands, which lead their data by the read latency.
  Time next_activation_ = 0;
  Time next_refresh_;
  Time next_decision_ = kNever;
  Time bus_busy_ = 0;
};

}  // namespace memwarp
