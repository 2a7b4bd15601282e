#include "sim/sampling/untimed_l2.hpp"

namespace memwarp {

UntimedL2::UntimedL2(const TimedGpu& gpu, L2Cache& l2, SiteCounts& counts)
    : protocol_(gpu.protocol),
      l2_(&l2),
      counts_(&counts),
      whole_sector_writes_(gpu.what_if.whole_sector_writes),
      has_ecc_(gpu.config->dram.ecc),
      geometry_(gpu.config->geometry()) {
  const Crossbar crossbar = gpu.config->network();
  for (int sm = 0; sm < gpu.config->sm.count; ++sm)
    partition_of_sm_.push_back(crossbar.partition_of(crossbar.gpc_of(sm)));
}

void UntimedL2::add(const Request& request, uint32_t sm, const ByteMask& bytes) {
  if (bytes_.size() == passages_.size()) bytes_.emplace_back();
  if (request.kind == Request::Kind::kWrite && request.complete != request.sectors)
    bytes_[passages_.size()] = bytes;
  Passage& passage = passages_.add({request});
  Request& near = passage.request;
  if (whole_sector_writes_) near.complete = near.sectors;
  l2_->map().address(near, partition_of_sm_[sm]);
  l2_->slice(near.target).preload_set(near.index);
  if (near.at_home) return;
  passage.home = l2_->map().place(near.line, l2_->map().home(near.line));
  l2_->slice(passage.home.slice).preload_set(passage.home.index);
}

void UntimedL2::preload_ways(const Passage& passage) const {
  const Request& near = passage.request;
  l2_->slice(near.target).preload_way(near.index, near.line);
  if (!near.at_home) l2_->slice(passage.home.slice).preload_way(passage.home.index, near.line);
}

void UntimedL2::count_dram_read(uint32_t site, SectorMask sectors) {
  (*counts_)[site][Counter::kDramReads] += sectors != 0 ? 1 : 0;
  (*counts_)[site][Counter::kDramReadBytes] += geometry_.bytes_of(sectors);
}

L2Effect UntimedL2::apply(const Request& request) {
  const L2Effect effect = protocol_->apply(*l2_, request, *counts_);
  for (const Writeback& writeback : {effect.read.writeback, effect.passed_on}) {
    if (writeback.sectors == 0) continue;
    writebacks_.add(writeback);
    const uint32_t writer = counts_->site_of_writer(writeback.writer, writeback.line);
    (*counts_)[writer][Counter::kDramWriteBytes] += geometry_.bytes_of(writeback.sectors);
    (*counts_)[writer][Counter::kPartialFillBytes] += geometry_.bytes_of(writeback.to_merge(has_ecc_));
    count_dram_read(writer, writeback.to_merge(has_ecc_));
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
    passage.crossed.target = static_cast<uint16_t>(passage.home.slice);
    passage.crossed.index = passage.home.index;
    passage.crossed.at_home = true;
    passage.fetched = apply(passage.crossed).read.outcome.fetch;
  }
  count_dram_read(passage.request.site, passage.fetched);
}

}  // namespace memwarp
