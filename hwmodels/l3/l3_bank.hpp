#pragma once

#include "hwmodels/cache/write_back_cache.hpp"
#include "hwmodels/counting/site_counts.hpp"
#include "hwmodels/dram/address_map.hpp"
#include "hwmodels/l3/l3_config.hpp"
#include "hwmodels/messages.hpp"
#include "hwmodels/outbox.hpp"

namespace memwarp {

/// The part of the third level that stands before one channel. To L2 it looks like that channel. It keeps
/// what L2 fetches and what L2 writes back, but passes compressed data through.
class L3Bank {
 public:
  struct Ports {
    Outbox<Request>* fills;
    Outbox<Request>* dram;
    const Backlog* dram_backlog;
    Backlog* backlog;
    SiteCounts* counts;
  };

  /// A fill arrives `return_latency` after the bank has the data.
  L3Bank(const L3Config& config, const LineGeometry& geometry, Clock clock, WriteBackCache& contents,
         DramAddressMap map, Time return_latency, Ports ports);

  void begin_launch();
  void receive(const Request& request);
  /// Posts the backlog, and returns when that is next to be done.
  Time advance(Time until);

  Time port_busy() const { return port_.busy(); }

 private:
  struct Waiter {
    Time ready;
    PoolId tag;
    uint16_t source;
    Request::Kind fill_kind;
    int waits;
  };

  void read(const Request& request, Time ready);
  void write(const Request& request);
  void write_back(const Request& cause, const Writeback& victim);
  void reply(Time time, const Waiter& waiter) const;

  Ports ports_;
  LineGeometry geometry_;
  WriteBackCache* contents_;
  DramAddressMap map_;
  Time time_per_byte_;
  Time return_latency_;
  Resource port_;
  MshrTable mshrs_;
  Pool<Waiter> waiters_;
};

}  // namespace memwarp
