#pragma once

#include "common/preload.hpp"
#include "traces/stream/block_trace.hpp"
#include "traces/stream/encoding.hpp"

namespace memwarp {

/// Walks one warp's stream. The caller takes as many accesses as each run has memory instructions.
class StreamReader {
 public:
  struct RunItem {
    uint32_t run;
    LaneMask lanes;
  };

  /// `block` must outlive the reading.
  void open(const BlockTrace& block, size_t warp) {
    chunks_ = block.warps[warp].chunks;
    tail_ = block.tail(block.warps[warp]);
    position_ = end_ = nullptr;
  }

  /// Call before each item.
  bool has_item() { return position_ != end_ || load_next_part(); }
  bool at_barrier() const { return (*position_ & stream::kBarrierFlag) != 0; }
  stream::Barrier barrier() { return stream::Barrier::decode(*position_++); }
  RunItem run() {
    position_ += stream::kRunWords;
    return {position_[-2], position_[-1]};
  }
  stream::Access access() {
    const auto access = stream::Access::decode(position_, previous_base_);
    position_ += stream::kAccessWords + stream::list_words(access.form);
    preload(position_ + 16);
    return access;
  }

  /// What access() will return.
  stream::Access next_access() const {
    uint64_t previous_base = previous_base_;
    return stream::Access::decode(position_, previous_base);
  }

  /// Thousands of warps are read in turns, far more streams than the host follows by itself.
  void preload_next() const {
    if (position_ == nullptr) return;
    for (const int words : {0, 16, 32}) preload(position_ + words);
  }

 private:
  [[gnu::noinline]] bool load_next_part() {
    std::span<const uint32_t> part;
    if (chunks_.empty()) {
      std::swap(part, tail_);
    } else {
      part = chunks_.front().words(unpacked_);
      chunks_ = chunks_.subspan(1);
    }
    position_ = part.data();
    end_ = position_ + part.size();
    previous_base_ = 0;
    return !part.empty();
  }

  const uint32_t* position_ = nullptr;
  const uint32_t* end_ = nullptr;
  uint64_t previous_base_ = 0;
  std::span<const ChunkStore::Chunk> chunks_;
  std::span<const uint32_t> tail_;
  std::vector<uint32_t> unpacked_;
};

}  // namespace memwarp
