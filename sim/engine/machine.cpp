#include "sim/engine/machine.hpp"

#include "common/error.hpp"
#include "common/interrupt.hpp"

namespace memwarp {
namespace {

constexpr uint32_t kMemoryGroups = 8;

}  // namespace

Machine::Machine(const GpuConfig& config, const WhatIf& what_if)
    : config_(&config),
      what_if_(what_if),
      crossbar_(config.network()),
      dram_map_(config.dram, config.line_bytes),
      channels_(config.dram.channels(), kMemoryGroups),
      l3_banks_(config.l3.size == 0 ? 0 : config.dram.channels(), kMemoryGroups),
      bridge_(1, 1),
      // Turns must be taken in order of time.
      slices_(config.l2.slices, what_if.balanced ? 1 : kMemoryGroups),
      signal_board_(1, 1),
      dispatcher_(1, 1),
      gpcs_(crossbar_.gpcs(), Stage::kMaxGroups),
      // The deepest goes first, so that the SMs get the longest windows.
      engine_({&channels_, &l3_banks_, &bridge_, &slices_, &signal_board_, &dispatcher_, &gpcs_}),
      dram_backlogs_(config.dram.channels()),
      l3_backlogs_(config.l3.size == 0 ? 0 : config.dram.channels()) {
  while (ledgers_.size() < std::max(gpcs_.groups(), kMemoryGroups)) ledgers_.emplace_back(config);
  build_sms();
  build_l2();
  build_memory();
}

void Machine::build_sms() {
  const GpuConfig& config = *config_;
  auto& requests = engine_.connect(gpcs_, slices_, crossbar_.out_latency());
  auto& block_ends = engine_.connect(gpcs_, dispatcher_, 0);
  auto& signals = engine_.connect(gpcs_, signal_board_, 0);
  const SliceMap map(config.l2, config.geometry());
  gpcs_.fill([&](uint32_t gpc) {
    Ledger& ledger = ledger_of(gpcs_, gpc);
    const Gpc::Ports ports{requests.outbox_of(gpc), block_ends.outbox_of(gpc), signals.outbox_of(gpc),
                           &ledger.counter, &ledger.warp_times};
    return std::make_unique<Gpc>(config, what_if_, gpc, map, ports);
  });

  auto& blocks =
      engine_.connect(dispatcher_, gpcs_, config.sm_clock().cycles(config.launch.block_latency_cycles));
  dispatcher_.fill(
      [&](uint32_t only) { return std::make_unique<Dispatcher>(config, *blocks.outbox_of(only)); });
  auto& wakes = engine_.connect(signal_board_, gpcs_, kNever);
  signal_board_.fill([&](uint32_t only) {
    return std::make_unique<SignalBoard>(
        [outbox = wakes.outbox_of(only)](const Answer& wake) { outbox->send(wake); });
  });
}

void Machine::build_l2() {
  const GpuConfig& config = *config_;
  const bool has_l3 = config.l3.size != 0;
  auto& answers = engine_.connect(slices_, gpcs_, crossbar_.shortest_return_latency());
  auto& to_bridge = engine_.connect(slices_, bridge_, config.l2.partitions == 1 ? kNever : 0);
  auto& misses = has_l3 ? engine_.connect(slices_, l3_banks_, 0) : engine_.connect(slices_, channels_, 0);
  slices_.fill([&](uint32_t slice) {
    // A line must always go to the same bank of L3.
    const MemoryPort::Ports memory{misses.outbox_of(slice), has_l3 ? l3_backlogs_ : dram_backlogs_,
                                   what_if_.balanced && !has_l3 ? &channel_turn_ : nullptr};
    const L2Slice::Ports ports{answers.outbox_of(slice), to_bridge.outbox_of(slice), memory,
                               &ledger_of(slices_, slice).counts,
                               what_if_.balanced ? &slice_turns_ : nullptr};
    return std::make_unique<L2Slice>(config, slice, crossbar_.return_latencies(slice), dram_map_, ports);
  });

  auto& crossed =
      engine_.connect(bridge_, slices_, config.l2_clock().cycles(config.crossbar.bridge_latency_cycles));
  bridge_.fill([&](uint32_t only) {
    return std::make_unique<Bridge>(config.crossbar, config.l2.partitions, config.l2_clock(),
                                    *crossed.outbox_of(only));
  });
}

/// Misses go down with no delay, and each level's latency is added on the way back.
void Machine::build_memory() {
  const GpuConfig& config = *config_;
  const bool has_l3 = config.l3.size != 0;
  const Time l2_latency = config.l2_clock().cycles(config.l2.latency_cycles);
  const Time dram_latency = from_ns(config.dram.controller_ns) + (has_l3 ? 0 : l2_latency);
  auto& fills = has_l3 ? engine_.connect(channels_, l3_banks_, dram_latency)
                       : engine_.connect(channels_, slices_, dram_latency);
  channels_.fill([&](uint32_t channel) {
    const DramController::Ports ports{fills.outbox_of(channel), &dram_backlogs_[channel],
                                      &ledger_of(channels_, channel).counts};
    return std::make_unique<DramController>(config.dram, config.geometry(), channel, dram_latency, ports);
  });
  if (!has_l3) return;

  const Time l3_latency = config.l2_clock().cycles(config.l3.latency_cycles) + l2_latency;
  auto& l3_fills = engine_.connect(l3_banks_, slices_, l3_latency);
  auto& l3_misses = engine_.connect(l3_banks_, channels_, 0);
  const uint64_t lines = config.l3.size / config.dram.channels() / config.line_bytes;
  l3_contents_.reserve(config.dram.channels());
  l3_banks_.fill([&](uint32_t bank) {
    l3_contents_.emplace_back(TagArray(lines, config.l3.ways, config.l3.replacement), config.geometry());
    const L3Bank::Ports ports{l3_fills.outbox_of(bank), l3_misses.outbox_of(bank), &dram_backlogs_[bank],
                              &l3_backlogs_[bank], &ledger_of(l3_banks_, bank).counts};
    return std::make_unique<L3Bank>(config.l3, config.geometry(), config.l2_clock(), l3_contents_.back(),
                                    dram_map_, l3_latency, ports);
  });
}

void Machine::empty_l3() {
  for (WriteBackCache& bank : l3_contents_) bank.clear();
}

void Machine::begin_launch(const Launch& launch) {
  const LaunchInfo& info = *launch.sms.info;
  engine_.rewind();
  reached_ = 0;
  slice_turns_.requests = channel_turn_ = 0;
  for (Ledger& ledger : ledgers_) {
    ledger.counts.begin_launch(*launch.sites);
    ledger.counter.begin_launch(info.code);
    // The last is for the stalls of a warp that has no instruction.
    ledger.warp_times.assign(info.code.instructions.size() + 1, {});
  }
  gpcs_.for_each([&](Gpc& gpc) { gpc.begin_launch(*launch.config, launch.sms); });
  slices_.for_each([&](L2Slice& slice) { slice.begin_launch(launch.l2); });
  l3_banks_.for_each([](L3Bank& bank) { bank.begin_launch(); });
  channels_.for_each([](DramController& channel) { channel.begin_launch(); });
  bridge_[0].begin_launch();
  signal_board_[0].begin_launch(info.cluster.count());
  // A wait that is over already ends sooner than that. It is then taken late, with its own time.
  engine_.set_latency(
      signal_board_, gpcs_,
      info.blocks_cooperate() ? config_->sm_clock().cycles(config_->sm.barrier_cycles) : kNever);
  // A line's home and its copies share the sizes of its units.
  slices_.set_runs_alone(launch.l2.compressed != nullptr);
}

Time Machine::run(const Launch& launch, BlockSupply& blocks, int threads, ActivityLog* log) {
  begin_launch(launch);
  Dispatcher::OnEnd on_end;
  if (log != nullptr)
    on_end = [log](const ResidentBlock& block, Time end) {
      log->add_block(block.block_slot, block.start, end);
    };
  dispatcher_[0].begin_launch(blocks, launch.sms.block_slots, std::move(on_end));
  for (uint32_t block_slot = 0; block_slot < launch.sms.block_slots; ++block_slot)
    dispatcher_.inject({0, block_slot});

  uint32_t known_sites = 0;
  for (Engine::Window window; (window = engine_.next_window()).stage != nullptr;) {
    if (window.stage == &gpcs_) {
      throw_if_interrupted();
      // The levels below have just caught up with all that the SMs have asked so far.
      const Time below = time_of(gpcs_.next_tick()) + crossbar_.out_latency();
      if (log != nullptr && log->wants_sample(below)) log->add_sample(below, traffic());
      reached_ = std::max(reached_, time_of(window.until));
    }
    window.stage->run(window.until, threads);
    if (std::exchange(known_sites, launch.sites->size()) != launch.sites->size()) {
      for (Ledger& ledger : ledgers_) ledger.counts.catch_up();
    }
  }
  require_idle(launch);
  dispatcher_[0].end_launch();

  Time end = 0;
  gpcs_.for_each([&](const Gpc& gpc) {
    for (const auto& sm : gpc.sms()) end = std::max(end, sm->last_activity());
  });
  return end;
}

void Machine::require_idle(const Launch& launch) const {
  const LaunchInfo& info = *launch.sms.info;
  gpcs_.for_each([&](const Gpc& gpc) {
    for (const auto& sm : gpc.sms()) {
      if (sm->waits_for().empty()) continue;
      throw KernelFault(
          "kernel '{}': deadlock: {}", info.kernel,
          info.blocks_wait
              ? fmt::format("its blocks wait for later ones, but {} holds only {} of them at a time",
                            config_->name, launch.sms.block_slots)
              : fmt::format("warps of the trace wait for {}", sm->waits_for()));
    }
  });
}

Observation Machine::observe() const {
  Tally tally;
  for (const Ledger& ledger : ledgers_) {
    ledger.counts.add_to(tally);
    ledger.counter.add_runs_to(tally);
    tally.add(ledger.warp_times);
  }
  tally.warp_time.pop_back();
  Figures<Busy>& busy = tally.busy;
  const double channels = config_->dram.channels();
  gpcs_.for_each([&](const Gpc& gpc) { gpc.add_busy(reached_, busy); });
  bridge_[0].add_busy(busy);
  slices_.for_each([&](const L2Slice& slice) {
    busy[Busy::kL2] += static_cast<double>(slice.busy()) / config_->l2.slices;
    busy[Busy::kBusiestL2Slice] = std::max(busy[Busy::kBusiestL2Slice], static_cast<double>(slice.busy()));
  });
  l3_banks_.for_each(
      [&](const L3Bank& bank) { busy[Busy::kL3] += static_cast<double>(bank.port_busy()) / channels; });
  channels_.for_each([&](const DramController& channel) {
    busy[Busy::kDram] += static_cast<double>(channel.bus_busy()) / channels;
  });
  busy[Busy::kDispatcher] = static_cast<double>(dispatcher_[0].busy());
  return {reached_, std::move(tally)};
}

Activity::Traffic Machine::traffic() const {
  Activity::Traffic traffic;
  slices_.for_each(
      [&](const L2Slice& slice) { traffic.slices.push_back(static_cast<double>(slice.moved_bytes())); });
  channels_.for_each([&](const DramController& channel) {
    traffic.channels.push_back(static_cast<double>(channel.moved_bytes()));
    traffic.dram_written += static_cast<double>(channel.written_bytes());
  });
  return traffic;
}

std::vector<const AccessCounter*> Machine::counters() const {
  std::vector<const AccessCounter*> counters;
  counters.reserve(ledgers_.size());
  for (const Ledger& ledger : ledgers_) counters.push_back(&ledger.counter);
  return counters;
}

uint64_t Machine::dirty_l3_sectors() const {
  uint64_t sectors = 0;
  for (const WriteBackCache& bank : l3_contents_) sectors += bank.dirty_sectors();
  return sectors;
}

}  // namespace memwarp
