#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "common/preload.hpp"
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

/// The banks of one channel: which row each has open, and when its timing allows the next command.
class DramBanks {
 public:
  /// `burst` is the time of one sector on the bus.
  DramBanks(const DramConfig& config, Time burst)
      : burst_(burst),
        activate_(from_ns(config.activate_ns)),
        precharge_(from_ns(config.precharge_ns)),
        row_cycle_(from_ns(config.row_cycle_ns)),
        activate_gap_(from_ns(config.activate_gap_ns)),
        banks_(config.banks),
        group_free_at_(config.bank_groups) {
    for (size_t bank = 0; bank < banks_.size(); ++bank) banks_[bank].group = bank % group_free_at_.size();
  }

  void preload_bank(uint32_t bank) const { preload(&banks_[bank]); }
  size_t size() const { return banks_.size(); }
  bool is_row_hit(const DramRequest& request) const { return banks_[request.bank].open_row == request.row; }
  /// When its data could start.
  Time ready_time(const DramRequest& request) const {
    const Time row_open = is_row_hit(request) ? request.arrival : activation_time(request) + activate_;
    return std::max(row_open, group_free_at_[banks_[request.bank].group]);
  }
  /// No request that must open a row is ready before this.
  Time earliest_opening() const { return next_activation_ + activate_; }

  void open_row(const DramRequest& request) {
    const Time activated = activation_time(request);
    banks_[request.bank].open_row = request.row;
    banks_[request.bank].activate_from = activated + row_cycle_;
    next_activation_ = activated + activate_gap_;
  }
  void transfer_until(uint32_t index, Time end) {
    Bank& bank = banks_[index];
    bank.activate_from = std::max(bank.activate_from, end + precharge_);
    // Back-to-back bursts must come from different bank groups.
    if (group_free_at_.size() > 1) group_free_at_[bank.group] = end + burst_;
  }
  void close_until(uint32_t index, Time end) {
    banks_[index].open_row = kClosed;
    banks_[index].activate_from = std::max(banks_[index].activate_from, end);
  }

 private:
  static constexpr int64_t kClosed = -1;

  struct Bank {
    Time activate_from = 0;  ///< The earliest time at which another row can be opened.
    int64_t open_row : 48 = kClosed;
    uint16_t group = 0;
  };

  /// A bank is prepared as soon as its request is there, while the bus carries other banks' data.
  Time activation_time(const DramRequest& request) const {
    const Bank& bank = banks_[request.bank];
    return std::max(request.arrival + (bank.open_row == kClosed ? 0 : precharge_),
                    std::max(bank.activate_from, next_activation_));
  }

  Time burst_;
  Time activate_;
  Time precharge_;
  Time row_cycle_;
  Time activate_gap_;
  Time next_activation_ = 0;
  std::vector<Bank> banks_;
  std::vector<Time> group_free_at_;
};

}  // namespace memwarp
