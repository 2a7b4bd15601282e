#include "hwmodels/dispatch/dispatcher.hpp"

namespace memwarp {

Dispatcher::Dispatcher(const GpuConfig& config, Outbox<Answer>& gpcs)
    : gpcs_(&gpcs),
      crossbar_(config.network()),
      sms_(config.sm.count),
      interval_(from_ns(config.launch.block_interval_ns)),
      latency_(config.sm_clock().cycles(config.launch.block_latency_cycles)) {}

void Dispatcher::begin_launch(BlockSupply& supply, uint32_t block_slots, OnEnd on_end) {
  supply_ = &supply;
  on_end_ = std::move(on_end);
  port_ = {};
  started_blocks_ = 0;
  blocks_.assign(block_slots, {});
  idle_slots_.clear();
}

void Dispatcher::receive(const BlockEnd& end) {
  if (const ResidentBlock& block = blocks_[end.block_slot]; on_end_ && block.start != kNever)
    on_end_(block, end.time);
  if (!fill(end.time, end.block_slot)) return;
  for (const uint32_t block_slot : std::exchange(idle_slots_, {})) fill(end.time, block_slot);
}

bool Dispatcher::fill(Time now, uint32_t block_slot) {
  std::optional<ResidentBlock> next = supply_->next(now, block_slot);
  if (!next) {
    idle_slots_.push_back(block_slot);
    return false;
  }
  ResidentBlock& block = blocks_[block_slot] = std::move(*next);
  block.block_slot = block_slot;
  block.number = started_blocks_++;
  block.start = port_.acquire(now, interval_) + latency_;
  const uint32_t sm = block_slot % sms_;
  gpcs_->send({.block = &block,
               .sm = static_cast<uint16_t>(crossbar_.place_in_gpc(sm)),
               .kind = Answer::Kind::kBlock},
              block.start, crossbar_.gpc_of(sm));
  return true;
}

}  // namespace memwarp
