#pragma once

#include "hwmodels/config/loader.hpp"
#include "hwmodels/counting/site_counts.hpp"
#include "hwmodels/outbox.hpp"

namespace memwarp::test {

/// Stands in for a part's neighbour.
template <class Message>
struct Neighbour : Outbox<Message> {
  /// What has come since the last call.
  std::vector<Message> take() {
    const std::span<Message> items = this->tray(0).items();
    std::vector<Message> messages(items.begin(), items.end());
    this->tray(0).clear();
    return messages;
  }
};

/// What any part needs around it: a GPU with a cycle of 1 ns, and counts with one site.
struct Surroundings {
  explicit Surroundings(std::vector<Assignment> settings = {}) : config(load(std::move(settings))) {
    counts.begin_launch(sites);
    sites.number_of({});
    counts.catch_up();
  }

  static GpuConfig load(std::vector<Assignment> settings) {
    settings.insert(settings.end(), {{"sm.clock_mhz", "1000"}, {"l2.clock_mhz", "1000"}});
    return load_gpu("h100", settings);
  }

  GpuConfig config;
  LaunchInfo launch;
  SiteTable sites{launch, config.geometry()};
  SiteCounts counts;
};

}  // namespace memwarp::test
