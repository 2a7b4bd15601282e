#pragma once

#include <deque>

#include "hwmodels/dispatch/dispatcher.hpp"
#include "hwmodels/l1/load_store_unit.hpp"
#include "hwmodels/short_queue.hpp"
#include "hwmodels/sm/code_cache.hpp"
#include "hwmodels/sm/schedule.hpp"
#include "hwmodels/sm/signal_board.hpp"

namespace memwarp {

/// For each instruction, how long warps were in each state at it.
using WarpTimes = std::vector<Figures<WarpState, int64_t>>;

/// One streaming multiprocessor: its resident warps, their schedulers and scoreboards, and its barriers.
class Sm {
 public:
  struct Ports {
    LoadStoreUnit::Ports memory;
    Outbox<BlockEnd>* dispatcher;
    Outbox<Signal>* signal_board;  ///< Used only where blocks cooperate.
    WarpTimes* warp_times;
    uint16_t gpc = 0;
  };
  struct Launch {
    const LaunchInfo* info;
    const Schedule* schedule;
    uint64_t carveout_bytes;
    uint32_t block_slots;  ///< Of the whole GPU.
  };

  /// `index` is its number in the GPU.
  Sm(const GpuConfig& config, const WhatIf& what_if, uint32_t index, Ports ports);

  void begin_launch(const Launch& launch);
  /// Returns when the SM will take it.
  Time receive(const Answer& answer) {
    if (answer.kind > Answer::Kind::kAtomicData) {
      notices_.push(answer);
      return answer.time;
    }
    const Time time = port_.enter(answer.time, answer.payload_bytes);
    data_.push({time, answer.tag, answer.kind});
    return time;
  }
  /// For the host's cache, before advance(). The warps of all SMs are far more than it holds.
  void foresee(Time until, Lead lead) const;
  /// Runs up to `until`. Returns when it next has something to do.
  Time advance(Time until);

  /// When the last warp exited or the last write was acknowledged.
  Time last_activity() const { return last_activity_; }
  /// What the warps of an SM that has nothing to do are waiting for. Empty if it has none.
  std::string_view waits_for() const;
  /// Adds its share of the means over the GPU.
  void add_busy(Time now, Figures<Busy>& busy) const;

 private:
  /// Marks a waiter as a bulk load.
  static constexpr uint32_t kBulkWaiter = 1U << 31;

  struct WarpEvent {
    enum class Kind : uint8_t { kStep, kSegment, kItem, kExit, kChoice };

    Time time;
    uint32_t warp;  ///< For kChoice, the scheduler.
    Kind kind;
  };
  struct Arrival {
    Time time;
    PoolId tag;
    Answer::Kind kind;
  };
  /// Where the scoreboard tracks a result.
  struct Slot {
    Time ready = 0;
    int fills = 0;
  };
  struct alignas(64) Warp {
    const Step* step = nullptr;  ///< Null once the stream has ended.
    Time stalled_since = 0;
    SlotMask outstanding = 0;  ///< Slots that wait for fills.
    SlotMask unexpired = 0;    ///< Slots whose time of readiness may still lie ahead.
    Figures<WarpState, int64_t>* times =
        nullptr;  ///< Those of the instruction that its stalls are charged to.
    Slot* slots = nullptr;
    uint32_t id = 0;
    uint16_t block = 0;
    uint8_t scheduler = 0;
    bool is_blocked = false;  ///< Whether its step waits for a fill.
    bool is_counted = false;
    int8_t barrier = -1;     ///< The one that it waits at.
    uint8_t copy_group = 0;  ///< The slot of the open one.
    Time stores_drained = 0;
    uint64_t local_memory = 0;
    StreamReader reader;

    void charge(WarpState state, Time time) const { (*times)[state] += time; }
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
    stream::Semaphore semaphore;
  };
  struct BulkLoad {
    uint64_t block = 0;
    int fills = 0;
    std::vector<stream::Semaphore> semaphores;
  };
  struct Block {
    uint64_t number = 0;
    uint32_t block_slot = 0;
    uint32_t running_warps = 0;
    uint32_t barriers_in_use = 0;
    std::vector<CopySignal> copy_signals;
    std::array<Barrier, stream::kBarrierIds> barriers;
  };

  /// The warps that are ready, and that one scheduler has had no time for.
  struct Contenders {
    struct Entry {
      uint64_t age_rank;
      uint32_t warp;
      bool uses_mio;
      WarpState state;
    };

    std::vector<Entry> entries;  ///< The oldest block's come last.
    Time next_choice = kNever;
  };

  void on_notice(const Answer& notice);
  void start_block(Time start, const ResidentBlock& resident);
  void on_item(Time now, Warp& warp);
  void await_operands(Time from, Warp& warp);
  void on_ready(Time now, Warp& warp);
  void choose_at(Time time, uint32_t scheduler);
  void on_choice(Time now, uint32_t scheduler);
  void on_step(Time now, Warp& warp);
  void issue_to_mio(Time now, Warp& warp);
  void on_segment(Time now, Warp& warp);
  void on_exit(Time now, const Warp& warp);
  void on_answer(Arrival answer);
  void on_fill(Time now, uint32_t waiter);
  void resume_throttled(Time now, bool writes);
  LoadStoreUnit::Origin origin_of(const Warp& warp, uint32_t waiter) const {
    return {warp.scheduler, warp.step->instruction, warp.local_memory, warp.id, waiter, warp.is_counted};
  }

  // In sm_ordering.cpp: barriers, and the instructions that have semaphores.
  void arrive_at_barrier(Time now, Warp& warp, const stream::Barrier& arrival);
  void release_if_complete(Time now, uint32_t block, uint32_t id);
  void issue_with_semaphores(Time now, Warp& warp, const Instruction& instruction);
  void issue_bulk(Time now, Warp& warp, bool loads);
  void post(const Signal& signal);
  void signal(Time now, Time due, uint64_t block, stream::Semaphore semaphore);
  void signal_after_copies(Time now, const Warp& warp, stream::Semaphore semaphore);
  void end_wait(const Answer& wake);
  void on_bulk_fill(Time now, PoolId id);
  void on_copy_fill(Time now, const Warp& warp);

  Ports ports_;
  Launch launch_{};
  ShortQueue<WarpEvent> events_;
  ShortQueue<Arrival> data_;
  ShortQueue<Answer> notices_;  ///< What is too small to queue for a link.
  Link port_;
  std::vector<Warp> warps_;
  std::vector<Scheduler> schedulers_;
  std::vector<Contenders> contenders_;
  Time choice_slack_;
  Resource* shared_fp64_;
  Time l1_latency_;
  Time store_drain_;
  Time last_activity_ = 0;
  CodeCache code_;
  LoadStoreUnit lsu_;
  std::array<std::deque<uint32_t>, 2> throttled_;  ///< Warps that wait to read, and to write.
  uint32_t last_resumed_ = 0;

  const GpuConfig* config_;
  uint32_t index_;
  uint32_t warps_per_block_ = 0;
  Time barrier_latency_;
  Time barrier_interval_;
  Time warp_interval_;
  std::vector<Block> blocks_;
  std::vector<Slot> slots_;
  Resource warp_launcher_;
  Resource barrier_unit_;
  Resource fp64_;
  SignalBoard own_board_;
  Pool<BulkLoad> bulk_loads_;
  int running_blocks_ = 0;
  Time active_ = 0;
  Time active_until_ = 0;
};

}  // namespace memwarp
