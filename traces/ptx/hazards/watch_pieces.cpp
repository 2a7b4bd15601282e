#include <array>
#include <optional>

#include "traces/ptx/hazards/touches.hpp"

namespace memwarp::ptx {

void WarpWatch::Pieces::add(const Buffer* buffer, uint64_t address, uint32_t bytes, bool changes) {
  std::optional<UndoLog>& undo_log = watch_->cluster_->search->undo_log;
  if (buffer != nullptr && use_ == Use::kRead && !watch_->watches(buffer)) return;
  if (buffer != nullptr && use_ == Use::kWrite && undo_log)
    undo_log->save(buffer->data + (address - buffer->address), bytes);
  const auto first = static_cast<uint8_t>(address % kStretchBytes);
  if (address - first != start_ || buffer != buffer_) flush();
  buffer_ = buffer;
  start_ = address - first;
  changes_ = changes_ || changes;
  if (bytes != kBulkPieceBytes) return record({first, static_cast<uint8_t>(first + bytes - 1)});
  pieces_ |= 1U << (first / kBulkPieceBytes);
}

void WarpWatch::Pieces::flush() {
  while (pieces_ != 0) {
    const int first = std::countr_zero(pieces_);
    const int end = first + std::countr_one(pieces_ >> first);
    record({static_cast<uint8_t>(first * kBulkPieceBytes), static_cast<uint8_t>(end * kBulkPieceBytes - 1)});
    pieces_ &= ~0U << end;
  }
  changes_ = false;
}

void WarpWatch::Pieces::record(ByteRange bytes) {
  static constexpr std::array<std::byte, kStretchBytes> kUnchanged{};
  ClusterWatch& cluster = *watch_->cluster_;
  Touch touch = watch_->stamp(*op_);
  touch.lanes = lanes_;
  touch.agent = agent_;
  touch.bytes = bytes;
  watch_->has_news_ = true;
  const uint64_t stretch = buffer_ == nullptr ? (start_ & low_bits(kRankShift)) / kStretchBytes
                                              : start_ / kStretchBytes - buffer_->address / kStretchBytes;
  if (buffer_ == nullptr) {
    if (!std::exchange(is_noted_, true)) cluster.note_unfinished(use_, cluster.history.end(), touch);
    watch_->check_shared(cluster.search->program->sites[op_->site], touch, use_,
                         cluster.blocks[watch_->rank_at(start_)], stretch);
  }
  const std::byte* values = use_ == Use::kWrite && !changes_ ? kUnchanged.data() : nullptr;
  watch_->inspector(buffer_, start_, use_).record(stretch, touch, {values, values});
}

}  // namespace memwarp::ptx
