#pragma once

#include <array>
#include <vector>

#include "sim/engine/stage.hpp"

namespace memwarp {

/// Runs stages through time, and knows nothing of what their parts do.
///
/// A message takes at least its route's latency. So a stage can safely run up to the earliest time at which
/// anything that is still to happen anywhere could reach it. That is a window of some dozen nanoseconds, in
/// which its parts need not hear from each other.
class Engine {
 public:
  /// Of the stages that can run, the first goes first.
  explicit Engine(std::vector<Stage*> stages);

  template <class Message>
  RouteTo<Message>& connect(Stage& from, Receiver<Message>& to, Time latency) {
    auto route = std::make_unique<RouteTo<Message>>(from, to);
    RouteTo<Message>& made = *route;
    from.add_route(std::move(route));
    set_latency(from, to, latency);
    return made;
  }
  /// kNever for a route that is not used. One below a tick counts as a tick, so a message may be that late.
  void set_latency(const Stage& from, const Stage& to, Time latency);

  struct Window {
    Stage* stage = nullptr;  ///< Null if nothing is left to do.
    Tick until = 0;
  };
  /// What is to run next.
  Window next_window();
  /// Takes idle stages back to time zero.
  void rewind();

 private:
  static constexpr size_t kMaxStages = 8;
  static constexpr Tick kUnreachable = Tick{1} << 40;
  using Distances = std::array<std::array<Tick, kMaxStages>, kMaxStages>;

  void find_distances();

  std::vector<Stage*> stages_;
  std::array<const Tick*, kMaxStages> next_ticks_;
  Distances latencies_;
  Distances distances_;  ///< Over one route or more, to the first index from the second.
  bool has_distances_ = false;
};

}  // namespace memwarp
