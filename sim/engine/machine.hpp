#pragma once

#include <deque>

#include "hwmodels/dram/controller.hpp"
#include "hwmodels/interconnect/bridge.hpp"
#include "hwmodels/l2/l2_slice.hpp"
#include "hwmodels/l3/l3_bank.hpp"
#include "hwmodels/sm/gpc.hpp"
#include "sim/engine/activity.hpp"
#include "sim/engine/engine.hpp"
#include "sim/engine/observation.hpp"

namespace memwarp {

/// The parts of a GPU, built from its config and wired into an Engine. It runs launch after launch, but is of
/// no more use once one has thrown.
class Machine {
 public:
  struct Launch {
    Sm::Launch sms;
    L2Slice::Launch l2;
    SiteTable* sites;
    const GpuConfig* config;  ///< The machine's, or one with another clock of the SMs that lasts as long.
  };

  /// The config must outlive it.
  Machine(const GpuConfig& config, const WhatIf& what_if);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  /// Returns when the last warp exited or the last write was acknowledged. `log` may be null.
  Time run(const Launch& launch, BlockSupply& blocks, int threads, ActivityLog* log);
  void empty_l3();

  // Of the running launch, or of the latest.
  Observation observe() const;
  Activity::Traffic traffic() const;
  std::vector<const AccessCounter*> counters() const;
  uint64_t dirty_l3_sectors() const;

 private:
  /// What the groups of one number count into. Those of different stages never run at the same time.
  struct alignas(64) Ledger {
    explicit Ledger(const GpuConfig& config) : counter(config, counts) {}

    SiteCounts counts;
    WarpTimes warp_times;
    AccessCounter counter;
  };

  void build_sms();
  void build_l2();
  void build_memory();
  Ledger& ledger_of(const Stage& stage, uint32_t part) { return ledgers_[stage.group_of(part)]; }
  void begin_launch(const Launch& launch);
  void require_idle(const Launch& launch) const;

  const GpuConfig* config_;
  WhatIf what_if_;
  Crossbar crossbar_;
  DramAddressMap dram_map_;
  StageOf<Request, DramController> channels_;
  StageOf<Request, L3Bank> l3_banks_;  ///< None if there is no L3.
  StageOf<Request, Bridge> bridge_;
  StageOf<Request, L2Slice> slices_;
  StageOf<Signal, SignalBoard> signal_board_;
  StageOf<BlockEnd, Dispatcher> dispatcher_;
  StageOf<Answer, Gpc> gpcs_;
  Engine engine_;
  std::deque<Ledger> ledgers_;
  std::vector<WriteBackCache> l3_contents_;
  std::vector<Backlog> dram_backlogs_;
  std::vector<Backlog> l3_backlogs_;
  L2Slice::Turns slice_turns_;
  uint32_t channel_turn_ = 0;
  Time reached_ = 0;
};

}  // namespace memwarp
