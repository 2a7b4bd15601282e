#pragma once

#include "hwmodels/dram/address_map.hpp"
#include "hwmodels/l2/slice_port.hpp"
#include "sim/sampling/evidence.hpp"
#include "sim/sampling/untimed_l2.hpp"

namespace memwarp {

/// Adds up what requests ask of each slice, channel and bank, to find the busiest.
class CrowdMeter {
 public:
  explicit CrowdMeter(const TimedGpu& gpu);

  void add(const UntimedL2::Passage& passage, Figures<Trait>& traits);
  void add(const Writeback& victim, Figures<Trait>& traits);
  double requests() const { return requests_; }
  /// Of the requests since the last call.
  Crowd take(Figures<Trait>& traits);

 private:
  struct Channel {
    int64_t sectors = 0;
    int64_t openings = 0;
  };
  struct Row {
    uint64_t name = 0;
    int64_t last_use = 0;  ///< In transfers.
  };

  void transfer(uint64_t line, SectorMask sectors, bool writes, Figures<Trait>& traits);

  const TimedGpu* gpu_;
  const GpuConfig* config_;
  DramAddressMap map_;
  std::vector<SlicePort> ports_;
  std::vector<Channel> channels_;
  std::vector<int64_t> bank_openings_;
  std::vector<Row> recent_rows_;
  int64_t queued_transfers_;  ///< What the controllers choose among.
  int64_t transfers_ = 0;
  double requests_ = 0;
  double crossed_sectors_ = 0;
};

}  // namespace memwarp
