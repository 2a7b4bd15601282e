#pragma once

#include "hwmodels/dram/address_map.hpp"
#include "hwmodels/dram/channel.hpp"
#include "sim/engine/context.hpp"

namespace memwarp {

/// The DRAM channels, driven by events.
class DramSystem {
 public:
  explicit DramSystem(Context& context);

  /// Raises a kFill event for `subject`, unless that is kNoItem, when the data is back in L2.
  void read(Time now, uint64_t line, SectorMask sectors, uint32_t site, PoolId subject);
  /// Returns when the controller has room for the write.
  Time write(Time now, uint64_t line, SectorMask sectors, uint32_t site);
  void on_decision(Time now, uint32_t channel);

  double mean_busy() const;

 private:
  struct Owner {
    uint32_t site;
    PoolId subject;
  };

  Time enqueue(Time now, uint64_t line, SectorMask sectors, Owner owner, bool write);
  void schedule_decision(uint32_t channel);

  Context* context_;
  DramAddressMap map_;
  Time return_latency_;
  std::vector<DramChannel> channels_;
  std::vector<Time> scheduled_;
  Pool<Owner> owners_;
};

}  // namespace memwarp
