#pragma once

#include "hwmodels/counting/tally.hpp"
#include "hwmodels/interconnect/crossbar.hpp"
#include "hwmodels/interconnect/link.hpp"
#include "hwmodels/messages.hpp"
#include "hwmodels/outbox.hpp"

namespace memwarp {

/// Carries requests and fills between the partitions of L2. It has one link into each.
class Bridge {
 public:
  Bridge(const CrossbarConfig& config, int partitions, Clock clock, Outbox<Request>& slices)
      : slices_(&slices),
        latency_(clock.cycles(config.bridge_latency_cycles)),
        links_(partitions, Link(config.bridge_bytes_per_cycle, clock)) {}

  void begin_launch() {
    for (Link& link : links_) link.clear();
  }
  /// Its target is a slice.
  void receive(const Request& request) {
    Link& link = links_[request.target % static_cast<uint32_t>(links_.size())];
    slices_->send(request, link.enter(request.time, request.payload_bytes) + latency_, request.target);
  }

  void add_busy(Figures<Busy>& busy) const {
    for (const Link& link : links_)
      busy[Busy::kBridge] += static_cast<double>(link.busy()) / static_cast<double>(links_.size());
  }

 private:
  Outbox<Request>* slices_;
  Time latency_;
  std::vector<Link> links_;
};

}  // namespace memwarp
