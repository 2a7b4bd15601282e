#pragma once

#include <optional>

#include "hwmodels/interconnect/link.hpp"
#include "hwmodels/l1/access_counter.hpp"
#include "hwmodels/l1/constant_cache.hpp"
#include "hwmodels/l1/l1_cache.hpp"
#include "hwmodels/l1/store_merger.hpp"
#include "hwmodels/l2/prefetcher.hpp"
#include "hwmodels/sm/mio.hpp"
#include "hwmodels/time_queue.hpp"
#include "hwmodels/what_if.hpp"

namespace memwarp {

/// One SM's way to memory: the MIO, shared memory and L1, and its requests in flight to L2.
class LoadStoreUnit {
 public:
  struct Ports {
    TimeQueue<Request>* requests;  ///< They are left unaddressed.
    AccessCounter* counter;
    uint16_t sm = 0;  ///< Within its GPC.
  };
  struct Issued {
    Time queued;    ///< When the warp can go on.
    Time ready;     ///< When the result is there, if no fill is awaited.
    int waits = 0;  ///< How many fills will name the waiter.
  };
  struct Origin {
    int scheduler;
    uint32_t instruction;
    uint64_t local_memory;  ///< Where the warp's own starts.
    uint32_t warp;
    uint32_t waiter;
    bool is_counted;  ///< Whether the AccessCounter has seen its block already.
  };

  LoadStoreUnit(const GpuConfig& config, const WhatIf& what_if, Ports ports);
  void begin_launch(uint64_t carveout_bytes, bool has_clusters, double port_shares);

  /// Whether the SM has as many requests in flight as it may, so that an access of this kind must wait.
  bool is_full(bool for_writes) const { return room_[for_writes ? 1 : 0] <= 0; }

  bool holds_stores() const { return stores_.next_time() != kNever; }

  Issued access(Time now, const Origin& origin, const stream::Access& access);
  Issued shuffle(Time now, int scheduler, int passes);
  /// A part of a bulk copy. `ready` is when the accelerator has dealt with it.
  Issued copy_in_bulk(Time now, const Origin& origin, const stream::Access& access);
  /// A line of an asynchronous copy has arrived.
  void write_copied_line(Time now) { mio_.occupy(now, 1); }
  /// For a `wgmma`. Returns when the bytes have been read.
  Time read_operands(Time now, uint32_t bytes);

  /// Sends the stores that have waited in vain for others until then. Returns when the next is due.
  Time release_stores(Time until) {
    if (stores_.next_time() < until) release_due_stores(until);
    return stores_.next_time();
  }

  // For the host's cache.
  const MshrTable& mshrs() const { return mshrs_; }
  void foresee(const stream::Access& access, uint64_t local_memory) const {
    l1_->preload((access.base + (access.space == Space::kLocal ? local_memory : 0)) >>
                 geometry_.line_shift());
  }

  /// Ends a request, and calls `notify` with each waiter for its data.
  template <class Notify>
  [[gnu::always_inline]] void on_answer(Answer::Kind kind, PoolId tag, Notify&& notify) {
    ++room_[kind == Answer::Kind::kReadData ? 0 : 1];
    if (kind != Answer::Kind::kWriteDone) return mshrs_.complete(tag, notify);
    if (tag != kNoItem) written_bytes_.remove(tag);
  }

  Time has_room_at(int scheduler) const { return mio_.has_room_at(scheduler); }
  Time busy() const { return mio_.stage_busy(); }
  Time port_busy() const { return port_.busy(); }

 private:
  /// Looks the lines up in L1 and sends on what must go to L2. Returns how many fills the waiter waits for.
  int access_lines(Time departure, const Origin& origin, const SplitAccess& access);
  void send(Time departure, Request& request);
  void send_store(Request& request, const ByteMask& bytes);
  void hold_store(Time departure, Request request, const ByteMask& bytes);
  void release_due_stores(Time until);
  Issued read_constant(Time now, int scheduler, const stream::Access& access, int words);
  void prefetch(Time departure, const Origin& origin, const SplitAccess& access, uint32_t site);
  Issued access_other_block(const Mio::Passage& passage, const SplitAccess& access);

  Ports ports_;
  LineGeometry geometry_;
  bool whole_sector_writes_;
  bool has_clusters_ = false;
  std::array<int, 2> room_{};  ///< For reads, and for writes.
  std::array<Time, 4> latency_by_space_;
  Mio mio_;
  Link port_;
  StoreMerger stores_;
  MshrTable mshrs_;
  std::optional<L1Cache> l1_;
  std::unique_ptr<Prefetcher> prefetcher_;
  const GpuConfig* config_;
  Clock clock_;
  uint64_t carveout_bytes_ = 0;
  int shuffle_wavefronts_;
  ConstantCache constants_;
  Resource tma_;
  Resource cluster_link_;
  Pool<std::unique_ptr<ByteMask>> written_bytes_;  ///< Of the writes in flight, which point to them.
  std::vector<Prefetcher::Line> misses_;
  std::vector<Prefetcher::Line> wanted_;
};

}  // namespace memwarp
