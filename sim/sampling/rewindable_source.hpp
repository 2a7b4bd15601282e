#pragma once

#include "common/interrupt.hpp"
#include "traces/stream/block_store.hpp"

namespace memwarp {

/// Passes another source's blocks on, and can start again from the first.
class RewindableSource : public BlockSource {
 public:
  RewindableSource(BlockSource& source, uint32_t warps_per_block)
      : source_(&source), store_(std::make_shared<BlockStore>(warps_per_block)) {}

  BlockTrace next() override {
    throw_if_interrupted();
    if (position_++ < stored_) return playback_->next();
    playback_.reset();
    BlockTrace block = source_->next();
    if (store_) {
      store_->add(block);
      ++stored_;
    }
    return block;
  }
  void rewind() {
    playback_ = store_->open();
    position_ = 0;
  }
  /// From then on it keeps nothing.
  void rewind_for_last_time() {
    rewind();
    store_.reset();
  }

 private:
  BlockSource* source_;
  std::shared_ptr<BlockStore> store_;
  std::unique_ptr<BlockSource> playback_;
  uint64_t stored_ = 0;
  uint64_t position_ = 0;
};

}  // namespace memwarp
