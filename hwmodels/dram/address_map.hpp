#pragma once

#include <bit>
#include <memory>

#include "hwmodels/dram/dram_config.hpp"
#include "hwmodels/mapping/mapping.hpp"

namespace memwarp {

struct DramPlace {
  uint32_t channel;
  uint32_t bank;
  uint32_t row;
};

/// Consecutive chunks go to different channels; a channel's chunks fill a row, then move to another bank.
class DramAddressMap {
 public:
  struct ChannelPlace {
    uint32_t channel;
    uint64_t index;  ///< The line's position among those of its channel.
  };

  DramAddressMap(const DramConfig& config, int line_bytes)
      : line_shift_(std::countr_zero(static_cast<unsigned>(line_bytes))),
        chunk_shift_(
            std::max(std::countr_zero(static_cast<unsigned>(config.interleave_bytes)) - line_shift_, 0)),
        row_shift_(
            std::max(std::countr_zero(static_cast<unsigned>(config.row_bytes)) - line_shift_, chunk_shift_)),
        channels_(find_policy<MappingPolicy>(config.mapping).make(config.channels(), kChannelSalt)),
        banks_(find_policy<MappingPolicy>(config.mapping).make(config.banks, kBankSalt)) {}

  DramPlace place(uint64_t address) const { return place(channel_of(address >> line_shift_)); }

  ChannelPlace channel_of(uint64_t line) const {
    const auto [channel, round] = channels_->place(line >> chunk_shift_);
    return {channel, round << chunk_shift_ | (line & ((uint64_t{1} << chunk_shift_) - 1))};
  }
  DramPlace place(ChannelPlace within) const {
    const auto [bank, row] = banks_->place(within.index >> row_shift_);
    return {within.channel, bank, static_cast<uint32_t>(row)};
  }

 private:
  static constexpr uint64_t kChannelSalt = 3;
  static constexpr uint64_t kBankSalt = 4;

  int line_shift_;
  int chunk_shift_;  ///< In lines, as is the next.
  int row_shift_;
  std::shared_ptr<const Mapping> channels_;
  std::shared_ptr<const Mapping> banks_;
};

}  // namespace memwarp
