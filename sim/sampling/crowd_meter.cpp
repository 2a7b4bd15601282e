#include "sim/sampling/crowd_meter.hpp"

#include <utility>

namespace memwarp {
namespace {

constexpr size_t kRecentRowsPerBank = 8;

}  // namespace

CrowdMeter::CrowdMeter(const TimedGpu& gpu)
    : gpu_(&gpu),
      config_(gpu.config),
      map_(config_->dram, config_->line_bytes),
      ports_(config_->l2.slices, SlicePort(config_->l2, config_->l2_clock())),
      channels_(config_->dram.channels()),
      bank_openings_(channels_.size() * config_->dram.banks),
      recent_rows_(bank_openings_.size() * kRecentRowsPerBank),
      queued_transfers_(int64_t{config_->dram.queue_depth} * config_->dram.channels()) {}

void CrowdMeter::add(const UntimedL2::Passage& passage, Figures<Trait>& traits) {
  const Request& request = passage.request;
  const auto occupy = [&](const Request& at_slice) {
    ports_[at_slice.target].enter(0, at_slice, count_sectors(at_slice.sectors) * config_->sector_bytes);
  };
  requests_ += 1;
  traits[request.kind == Request::Kind::kRead ? Trait::kL2ReadSectors : Trait::kL2WriteSectors] +=
      count_sectors(request.sectors);
  occupy(request);
  if (passage.crossed.sectors != 0) occupy(passage.crossed);
  crossed_sectors_ += count_sectors(passage.crossed.sectors);
  transfer(request.line, passage.fetched, false, traits);
}

void CrowdMeter::add(const Writeback& victim, Figures<Trait>& traits) {
  transfer(victim.line, victim.to_merge(config_->dram.ecc), false, traits);
  transfer(victim.line, victim.sectors, true, traits);
}

void CrowdMeter::transfer(uint64_t line, SectorMask sectors, bool writes, Figures<Trait>& traits) {
  if (sectors == 0) return;
  traits[writes ? Trait::kDramWriteSectors : Trait::kDramReadSectors] += count_sectors(sectors);
  const DramPlace place = map_.place(line * config_->line_bytes);
  Channel& channel = channels_[place.channel];
  channel.sectors += count_sectors(sectors);

  // A controller serves the requests for one row together, if they are in its queue together.
  const size_t bank = size_t{place.channel} * config_->dram.banks + place.bank;
  const uint64_t name = 2 * uint64_t{place.row} + (writes ? 2 : 1);
  Row& row = recent_rows_[bank * kRecentRowsPerBank + mix_bits(name) % kRecentRowsPerBank];
  if (row.name != name || transfers_ - row.last_use > queued_transfers_) {
    traits[Trait::kRowOpenings] += 1;
    ++channel.openings;
    ++bank_openings_[bank];
  }
  row = {name, transfers_++};
}

Crowd CrowdMeter::take(Figures<Trait>& traits) {
  const auto sector_bytes = static_cast<double>(config_->sector_bytes);
  Crowd crowd{.requests = std::exchange(requests_, 0)};
  // The bridge has a link into each partition.
  crowd.slice_time = static_cast<double>(
      config_->l2_clock().cycles(std::exchange(crossed_sectors_, 0) * sector_bytes / config_->l2.partitions /
                                 config_->crossbar.bridge_bytes_per_cycle));
  for (SlicePort& port : ports_) {
    crowd.slice_time = std::max(crowd.slice_time, static_cast<double>(port.free_at()));
    traits[Trait::kSliceTime] += static_cast<double>(port.busy()) / static_cast<double>(ports_.size());
    port.clear();
  }
  for (Channel& channel : channels_) {
    const double bytes = static_cast<double>(channel.sectors) * sector_bytes;
    crowd.dram_time =
        std::max({crowd.dram_time, gpu_->dram_time(bytes * static_cast<double>(channels_.size())),
                  static_cast<double>(channel.openings * from_ns(config_->dram.activate_gap_ns))});
    channel = {};
  }
  crowd.dram_time = std::max(crowd.dram_time, static_cast<double>(std::ranges::max(bank_openings_) *
                                                                  from_ns(config_->dram.row_cycle_ns)));
  std::ranges::fill(bank_openings_, 0);
  return crowd;
}

}  // namespace memwarp
