#include "sim/sampling/untimed_l2.hpp"

namespace memwarp {

UntimedL2::UntimedL2(const TimedGpu& gpu, L2Cache& l2, SiteCounts& counts)
    : protocol_(gpu.protocol),
      l2_(&l2),
      counts_(&counts),
      whole_sector_writes_(gpu.what_if.whole_sector_writes) {
  const Crossbar crossbar = gpu.config->network();
  for (int sm = 0; sm < gpu.config->sm.count; ++sm)
    partition_of_sm_.push_back(crossbar.partition_of(crossbar.gpc_of(sm)));
}

void UntimedL2::add(const Request& request, uint32_t sm, const ByteMask& bytes) {
  if (bytes_.size() == passages_.size()) bytes_.emplace_back();
  if (request.kind == Request::Kind::kWrite && request.complete != request.sectors)
    bytes_[passages_.size()] = bytes;
  Request& near = passages_.add({request}).request;
  if (whole_sector_writes_) near.complete = near.sectors;
  l2_->map().address(near, partition_of_sm_[sm]);
  l2_->slice(near.target).preload_set(near.index);
  if (near.at_home) return;
  const SlicePlace home = l2_->map().place(near.line, l2_->map().home(near.line));
  l2_->slice(home.slice).preload_set(home.index);
}

L2Effect UntimedL2::apply(const Request& request) {
  const L2Effect effect = protocol_->apply(*l2_, request, *counts_);
  for (const Writeback& writeback : {effect.read.writeback, effect.passed_on}) {
    if (writeback.sectors != 0) writebacks_.add(writeback);
  }
  return effect;
}

void UntimedL2::pass(Passage& passage, const ByteMask& bytes) {
  passage.request.bytes = &bytes;
  const L2Effect effect = apply(passage.request);
  if (passage.request.at_home) {
    passage.fetched = effect.read.outcome.fetch;
  } else if (effect.goes_home || effect.read.outcome.fetch != 0) {
    passage.crossed = L2Protocol::onward(passage.request, effect);
    l2_->map().address_home(passage.crossed);
    passage.fetched = apply(passage.crossed).read.outcome.fetch;
  }
}

}  // namespace memwarp
