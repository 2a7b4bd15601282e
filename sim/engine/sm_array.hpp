#pragma once

#include <deque>

#include <unordered_map>
#include "hwmodels/sm/occupancy.hpp"
#include "sim/engine/load_store_unit.hpp"
#include "sim/engine/schedule.hpp"
#include "sim/engine/signals.hpp"
#include "traces/stream/stream_reader.hpp"

namespace memwarp {

/// All SMs with their resident warps. A seat is room for one block; seat s is on SM s modulo the count of
/// SMs. A seat that falls free raises a kDispatch event.
class SmArray {
 public:
  SmArray(Context& context, MemorySystem& memory, const Occupancy& occupancy);

  uint32_t seat_count() const { return static_cast<uint32_t>(seats_.size()); }
  /// With a `counter`, the block is counted as it runs.
  void start_block(Time start, uint32_t seat, BlockTrace trace, DemandCounter* counter);

  void on_step(Time now, uint32_t id);
  void on_segment(Time now, uint32_t id);
  void on_item(Time now, uint32_t id);
  void on_exit(Time now, uint32_t id);
  void on_answer(Time now, const LineRequest& request);

  /// For the host's cache, as in MemorySystem. prefetch_step() is for a warp that is about to issue.
  static constexpr int kPrefetchDepths = 4;
  void prefetch_warp(uint32_t id, int depth) const;
  void prefetch_step(uint32_t id, int depth) const;
  void prefetch_answer(const LineRequest& request, int depth) const;

  /// When the last warp exited or the last write was acknowledged.
  Time last_activity() const { return last_activity_; }
  bool is_idle() const;
  void report_busy(Time now, Figures<Busy>& busy) const;

 private:
  /// Marks a fill's reader as a bulk load.
  static constexpr uint32_t kBulkReader = 1U << 31;

  struct alignas(64) Warp {
    const Step* step = nullptr;  ///< Null once the stream has ended.
    Time stalled_since = 0;
    SlotMask outstanding = 0;  ///< Slots that wait for fills.
    SlotMask unexpired = 0;    ///< Slots whose time of readiness may still lie ahead.

    uint32_t instruction = 0;  ///< What its stalls are charged to.
    uint32_t seat = 0;
    uint16_t sm = 0;
    uint8_t scheduler = 0;
    bool blocked = false;    ///< Whether its step waits for a fill.
    int8_t barrier = -1;     ///< The one that it waits at.
    uint8_t copy_group = 0;  ///< The slot of the open one.
    DemandCounter* counter = nullptr;
    Time stores_drained = 0;
    StreamReader reader;
  };
  struct Slot {
    Time ready = 0;
    int fills = 0;
  };
  struct Barrier {
    uint32_t arrived = 0;
    uint32_t expected = 0;
    Time latest = 0;
  };
  /// A signal that is due once this many more of a warp's asynchronous loads have arrived.
  struct CopySignal {
    uint32_t warp;
    int fills;
    stream::Token token;
  };

  struct BulkLoad {
    uint64_t block = 0;
    int fills = 0;
    std::vector<stream::Token> tokens;
  };

  struct Seat {
    BlockTrace trace;
    uint64_t block = 0;  ///< How many started before it.
    std::vector<CopySignal> copy_signals;
    uint32_t running_warps = 0;
    uint32_t barriers_in_use = 0;
    std::array<Barrier, stream::kBarrierIds> barriers;
  };
  struct Sm {
    LoadStoreUnit lsu;
    std::vector<Scheduler> schedulers;
    Server warp_launcher;
    Server fp64;
    std::array<std::deque<uint32_t>, 2> throttled;  ///< Warps that wait to read, and to write.
    uint32_t last_resumed = ~uint32_t{0};
    int blocks = 0;
    Time active_until = 0;
  };

  void charge(const Warp& warp, WarpState state, Time time) {
    context_->tally.warp_time[warp.instruction][state] += static_cast<double>(time);
  }
  Slot& slot(uint32_t warp, int index) { return slots_[size_t{warp} * schedule_.slot_count + index]; }
  void issue_to_mio(Time now, uint32_t id);
  void await_operands(Time from, uint32_t id);
  void arrive_at_barrier(Time now, uint32_t id, const stream::Barrier& arrival);
  void release_if_complete(Time now, uint32_t seat, uint32_t id);
  void on_fill(Time now, uint32_t reader);
  void prefetch_reader(uint32_t reader) const;

  // In sm_ordering.cpp: the instructions that have tokens.
  void issue_with_tokens(Time now, uint32_t id, const Instruction& instruction);
  void issue_bulk(Time now, uint32_t id, bool loads);
  void signal_after_copies(Time now, uint32_t id, stream::Token token);
  void end_wait(Time time, uint32_t id);
  void on_bulk_fill(Time now, uint32_t index);
  void on_copy_fill(Time now, uint32_t id);

  Context* context_;
  Schedule schedule_;
  uint32_t warps_per_block_;
  uint64_t local_bytes_per_warp_;
  Time l1_latency_;
  Time barrier_latency_;
  Time warp_interval_;
  Time store_drain_;
  bool shares_fp64_;
  FillTable fills_;
  SignalBoard signals_;
  std::unordered_map<uint32_t, BulkLoad> bulk_loads_;
  uint32_t bulk_copies_ = 0;
  uint64_t started_blocks_ = 0;
  std::vector<Sm> sms_;
  std::vector<Seat> seats_;
  std::vector<Warp> warps_;
  std::vector<Slot> slots_;
  Time sm_active_ = 0;
  Time last_activity_ = 0;
};

}  // namespace memwarp
