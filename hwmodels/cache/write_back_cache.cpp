#include "hwmodels/cache/write_back_cache.hpp"

namespace memwarp {

WriteBackCache WriteBackCache::duplicate() const {
  WriteBackCache copy(tags_.duplicate(), geometry_);
  copy.dirty_sectors_ = dirty_sectors_;
  copy.partial_bytes_ = partial_bytes_;
  return copy;
}

void WriteBackCache::clear() {
  tags_.clear();
  dirty_sectors_ = 0;
  partial_bytes_ = {};
}

Writeback WriteBackCache::release(const CacheLine& line) {
  dirty_sectors_ -= count_sectors(line.dirty);
  if (line.partial_bytes != kNoItem) partial_bytes_.remove(line.partial_bytes);
  return {line.line, line.dirty, line.dirty & ~line.present, line.writer, line.present};
}

Writeback WriteBackCache::write(const Access& access, SectorMask complete, const ByteMask* bytes,
                                uint32_t writer) {
  Writeback writeback;
  CacheLine& entry = use(access, writeback);
  dirty_sectors_ += count_sectors(access.sectors & ~entry.dirty);
  entry.dirty |= access.sectors;
  entry.present |= complete;
  entry.writer = writer;

  if (const SectorMask incomplete = access.sectors & ~entry.present; incomplete != 0) {
    if (entry.partial_bytes == kNoItem) entry.partial_bytes = partial_bytes_.add({});
    ByteMask& written = partial_bytes_[entry.partial_bytes];
    written |= *bytes;
    entry.present |= geometry_.complete_sectors(written, incomplete);
  }
  note_dirt(entry);
  return writeback;
}

void WriteBackCache::note_dirt(CacheLine& line) {
  const bool is_whole = (line.dirty & ~line.present) == 0;
  if (is_whole && line.partial_bytes != kNoItem)
    partial_bytes_.remove(std::exchange(line.partial_bytes, kNoItem));
  tags_.set_dirt(line, is_whole ? Dirt::kWholeSectors : Dirt::kPartOfASector);
}

Writeback WriteBackCache::write_clean(const Access& access, SectorMask complete) {
  Writeback writeback;
  if (complete != 0) use(access, writeback).present |= complete;
  return writeback;
}

Writeback WriteBackCache::clean(CacheLine* line) {
  if (line == nullptr) return {};
  const Writeback writeback = release(*line);
  // The merge reads what a sector lacks.
  line->present |= std::exchange(line->dirty, 0);
  line->partial_bytes = kNoItem;
  tags_.set_dirt(*line, Dirt::kNone);
  return writeback;
}

std::optional<Writeback> WriteBackCache::resize(const Access& access, int sectors, int set_sectors) {
  const std::optional<CacheLine> evicted = tags_.resize(access.index, access.line, sectors, set_sectors);
  return evicted ? std::optional(release(*evicted)) : std::nullopt;
}

void WriteBackCache::forget_prefetches() {
  if (tags_.allocations() == 0) return;
  for (CacheLine& line : tags_.lines()) line.prefetched = 0;
}

}  // namespace memwarp
