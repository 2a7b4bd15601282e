#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>
#include "traces/stream/encoding.hpp"

namespace memwarp::ptx {

struct BlockState;
struct Warp;

/// What warps that wait for each other have in common. Data always moves at once; these record who signals
/// whom, so that the timing model can make the waits as long as they would be.

/// A counter, and how many signals it has had.
struct Signals {
  uint64_t counter = 0;
  uint32_t sent = 0;

  stream::Semaphore awaited() const { return {sent == 0 ? 0 : counter, sent}; }
};

struct MemoryBarrier {
  int64_t expected = 0;
  int64_t pending = 0;
  int64_t pending_bytes = 0;
  uint64_t phase = 0;
  Signals current;
  Signals previous;
};

struct ClusterState {
  /// Counts a signal, and returns its semaphore.
  stream::Semaphore signal(Signals& signals) {
    if (signals.sent++ == 0) signals.counter = ++counters;
    return {signals.counter};
  }

  std::vector<BlockState*> blocks;  ///< By rank.
  std::vector<const Warp*> warps;
  std::map<uint32_t, MemoryBarrier> memory_barriers;  ///< By address, which includes the rank.
  std::vector<Signals> barrier_phases;                ///< Of `barrier.cluster`.
  uint64_t counters = 0;
};

/// One warp's bulk stores, or its `wgmma` products. They end in order.
struct AsyncGroups {
  void commit() {
    constexpr size_t kKept = 64;
    committed.push_back(open.sent == 0 && !committed.empty() ? committed.back() : open);
    if (committed.size() > 2 * kKept) committed.erase(committed.begin(), committed.end() - kKept);
    open = {};
    ++commits;
  }
  stream::Semaphore all_but(size_t latest) const {
    return latest < committed.size() ? committed[committed.size() - 1 - latest].awaited()
                                     : stream::Semaphore{};
  }

  Signals open;
  std::vector<Signals> committed;  ///< The latest.
  uint64_t commits = 0;
};

/// A word of global memory that single threads write in order to synchronise.
struct GridFlag {
  Signals signals;
  bool is_awaited = false;  ///< Whether some warp has had to wait for it.
};
using GridFlags = std::unordered_map<uint64_t, GridFlag>;

/// What a warp has last read of what others may be writing.
struct Observation {
  uint64_t count = 0;
  uint64_t digest = 0;  ///< Of the address and the values.
  uint64_t global_address = 0;
  bool by_atomic = false;
};

/// Lanes that execute a shuffle or a vote from different arms of a branch leave their operands here, wait for
/// each other, and then take their results one arm after another.
struct Exchange {
  void close(LaneMask lanes) {
    met = unread = offering & lanes;
    offering &= ~lanes;
    if (met != 0) operands = offers;
  }

  LaneMask offering = 0;
  LaneMask met = 0;
  LaneMask unread = 0;
  std::vector<uint64_t> offers;
  std::vector<uint64_t> operands;
};

/// A warp's own part of all this. It starts afresh with each block.
struct Cooperation {
  /// The warp has arrived once all its lanes have, but for those that have exited.
  void count_cluster_arrival(LaneMask live) {
    if (lanes_at_cluster_barrier == 0 || (live & ~lanes_at_cluster_barrier) != 0) return;
    lanes_at_cluster_barrier = 0;
    ++cluster_arrivals;
  }

  Observation observed;
  Exchange exchange;
  std::vector<GridFlag*> flags_signalled;
  AsyncGroups bulk_stores;
  AsyncGroups products;
  uint32_t products_left_pending = 0;  ///< The groups that the latest wait for `products` does not cover.
  LaneMask lanes_at_cluster_barrier = 0;
  uint32_t cluster_arrivals = 0;
};

/// In place of a barrier's number: the warp waits at `barrier.cluster`, or for the rest of its group of four
/// to have made the products that it waits for.
constexpr uint32_t kClusterBarrier = stream::kBarrierIds;
constexpr uint32_t kProductBarrier = kClusterBarrier + 1;

}  // namespace memwarp::ptx
