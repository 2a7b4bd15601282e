#pragma once

#include <bit>

#include "hwmodels/dram/dram_config.hpp"
#include "hwmodels/interleave.hpp"

namespace memwarp {

struct DramPlace {
  uint32_t channel;
  uint32_t bank;
  uint32_t row;
};

/// Consecutive chunks go to different channels; a channel's chunks fill a row, then move to another bank.
class DramAddressMap {
 public:
  DramAddressMap(const DramConfig& config, int line_bytes)
      : chunk_shift_(std::countr_zero(static_cast<unsigned>(std::max(config.interleave_bytes, line_bytes)))),
        row_shift_(std::max(std::countr_zero(static_cast<unsigned>(config.row_bytes)) - chunk_shift_, 0)),
        channels_(config.channels(), kChannelSalt),
        banks_(config.banks, kBankSalt) {}

  DramPlace place(uint64_t address) const {
    const auto channel = channels_.place(address >> chunk_shift_);
    const auto bank = banks_.place(channel.round >> row_shift_);
    return {channel.bin, bank.bin, static_cast<uint32_t>(bank.round)};
  }

 private:
  static constexpr uint64_t kChannelSalt = 3;
  static constexpr uint64_t kBankSalt = 4;

  int chunk_shift_;
  int row_shift_;
  Interleave channels_;
  Interleave banks_;
};

}  // namespace memwarp
