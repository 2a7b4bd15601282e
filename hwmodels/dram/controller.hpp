#pragma once

#include "hwmodels/counting/site_counts.hpp"
#include "hwmodels/dram/address_map.hpp"
#include "hwmodels/dram/channel.hpp"
#include "hwmodels/messages.hpp"
#include "hwmodels/outbox.hpp"

namespace memwarp {

/// One channel of DRAM as the caches see it. It takes fetches and writes, and replies to fetches with fills.
class DramController {
 public:
  struct Ports {
    Outbox<Request>* fills;
    Backlog* backlog;
    SiteCounts* counts;
  };

  /// A fill arrives `return_latency` after its data has left the chips.
  DramController(const DramConfig& config, const LineGeometry& geometry, int index, Time return_latency,
                 Ports ports);

  void begin_launch();
  void receive(const Request& request);
  void foresee(const Request& request, Lead lead) const;
  /// Makes the decisions that are due before `until`. Returns when the next is.
  Time advance(Time until);

  Time bus_busy() const { return channel_.bus_busy(); }
  int64_t moved_bytes() const { return moved_bytes_; }
  int64_t written_bytes() const { return written_bytes_; }

 private:
  struct Asker {
    uint32_t site;
    PoolId tag;
    uint16_t source;
    Request::Kind fill_kind;
  };

  void decide_until(Time until);

  Ports ports_;
  DramAddressMap map_;
  int sector_shift_;
  Time return_latency_;
  DramChannel channel_;
  Pool<Asker> askers_;
  int64_t moved_bytes_ = 0;
  int64_t written_bytes_ = 0;
  bool is_used_ = false;
  DramChannel unused_channel_;
};

}  // namespace memwarp
