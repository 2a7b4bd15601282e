#include "traces/stream/block_store.hpp"

#include <span>
#include <utility>

namespace memwarp {

class BlockStore::Playback : public BlockSource {
 public:
  explicit Playback(std::shared_ptr<const BlockStore> store) : store_(std::move(store)) {}

  BlockTrace next() override {
    if (left_.empty()) {
      const Batch& batch = store_->batches_.at(next_batch_++);
      left_ = batch.words.words(words_);
      chunks_ = batch.chunks;
    }
    BlockTrace block;
    block.warps.reserve(store_->warps_per_block_);
    while (block.warps.size() < store_->warps_per_block_) {
      const std::span<const ChunkStore::Chunk> own = chunks_.first(left_[0]);
      block.add_warp({own.begin(), own.end()}, left_.subspan(2, left_[1]));
      chunks_ = chunks_.subspan(own.size());
      left_ = left_.subspan(2 + left_[1]);
    }
    return block;
  }

 private:
  std::shared_ptr<const BlockStore> store_;
  size_t next_batch_ = 0;
  std::vector<uint32_t> words_;
  std::span<const uint32_t> left_;
  std::span<const ChunkStore::Chunk> chunks_;
};

void BlockStore::add(const BlockTrace& block) {
  constexpr size_t kBatchWords = 1 << 16;
  for (const BlockTrace::Warp& warp : block.warps) {
    const std::span<const uint32_t> tail = block.tail(warp);
    open_words_.insert(open_words_.end(),
                       {static_cast<uint32_t>(warp.chunks.size()), static_cast<uint32_t>(tail.size())});
    open_words_.insert(open_words_.end(), tail.begin(), tail.end());
    open_chunks_.insert(open_chunks_.end(), warp.chunks.begin(), warp.chunks.end());
  }
  if (open_words_.size() >= kBatchWords) seal();
}

void BlockStore::seal() {
  if (open_words_.empty()) return;
  batches_.push_back({store_->add(open_words_), std::exchange(open_chunks_, {})});
  open_words_.clear();
}

std::unique_ptr<BlockSource> BlockStore::open() {
  seal();
  return std::make_unique<Playback>(shared_from_this());
}

}  // namespace memwarp
