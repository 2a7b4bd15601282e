#include "hwmodels/l2/compressed_port.hpp"

#include <algorithm>

namespace memwarp {
namespace {

constexpr int kMetadataWays = 16;

uint64_t lines_per_entry(const GpuConfig& config, int entry_bytes) {
  const int line_bits =
      config.compression.metadata_bits * (config.line_bytes / config.compression.unit_bytes);
  return line_bits == 0 ? 0 : std::max(8 * entry_bytes / line_bits, 1);
}

}  // namespace

CompressedPort::CompressedPort(const GpuConfig& config, const SliceMap& map, MemoryPort& memory,
                               SiteCounts& counts)
    : map_(&map),
      memory_(&memory),
      counts_(&counts),
      geometry_(config.geometry()),
      has_ecc_(config.dram.ecc),
      slices_(config.l2.slices),
      entry_bytes_(std::clamp(config.l2.fetch_bytes, config.sector_bytes, config.line_bytes)),
      lines_per_entry_(lines_per_entry(config, entry_bytes_)),
      metadata_(config.compression.metadata_cache_size / slices_ / entry_bytes_, kMetadataWays) {}

void CompressedPort::read(Time now, const Request& cause, const CompressedLine& units, SectorMask sectors,
                          PoolId tag) {
  const int bytes = units.fetched_sectors(sectors) * geometry_.sector_bytes;
  (*counts_)[cause.site][Counter::kDramSavedBytes] += geometry_.bytes_of(sectors) - bytes;
  after_metadata(now, {{cause.line, 0, bytes, cause.site}, tag}, false);
}

Time CompressedPort::write_back(Time now, CompressedLine units, const Writeback& writeback, uint32_t site) {
  const SectorMask merged = writeback.to_merge(has_ecc_);
  const CompressedLine::Transfer transfer = units.store_back(writeback.sectors, writeback.present, merged);
  const int read_bytes = transfer.read_sectors * geometry_.sector_bytes;
  const int written_bytes = transfer.written_sectors * geometry_.sector_bytes;
  Counts& counts = (*counts_)[site];
  counts[Counter::kDramSavedBytes] +=
      geometry_.bytes_of(writeback.sectors) + geometry_.bytes_of(merged) - read_bytes - written_bytes;
  counts[Counter::kPartialFillBytes] += read_bytes;
  const Time merge_wait =
      after_metadata(now, {{writeback.line, 0, read_bytes, site}, kNoItem}, transfer.changes_metadata);
  return merge_wait + memory_->write(now, {writeback.line, 0, written_bytes, site});
}

Time CompressedPort::after_metadata(Time now, const Read& read, bool changes_metadata) {
  if (lines_per_entry_ == 0) return start(now, read);
  const SlicePlace place = map_->place(read.transfer.line, map_->home(read.transfer.line));
  const uint64_t index = place.index / lines_per_entry_;
  CacheLine evicted{};
  CacheLine& entry = metadata_.use(index, index * slices_ + place.slice, Retention::kNormal, evicted);
  if (changes_metadata) entry.dirty = 1;

  // An entry is a line of one sector.
  ReadOutcome outcome{.fetch = 1 - std::exchange(entry.present, 1)};
  mshrs_.join(entry, 1, waiting_.next_id(), outcome);
  const auto transfer_of = [&](const CacheLine& moved) -> MemoryPort::Transfer {
    (*counts_)[read.transfer.site][Counter::kMetadataBytes] += entry_bytes_;
    // It lies above every buffer and all local memory.
    return {(2 * kLocalMemory >> geometry_.line_shift()) + moved.line, 0, entry_bytes_, read.transfer.site};
  };
  if (outcome.fetch != 0) memory_->read(now, transfer_of(entry), outcome.fill, Request::Kind::kMetadataFill);
  if (evicted.dirty != 0) memory_->write(now, transfer_of(evicted));
  if (outcome.waits == 0) return start(now, read);
  waiting_.add(read);
  return 0;
}

void CompressedPort::on_metadata(const Request& fill) {
  mshrs_.complete(fill.tag, [&](PoolId id) {
    start(fill.time, waiting_[id]);
    waiting_.remove(id);
  });
}

Time CompressedPort::start(Time now, const Read& read) {
  return read.transfer.bytes == 0 ? 0 : memory_->read(now, read.transfer, read.tag);
}

}  // namespace memwarp
