#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "traces/stream/block_trace.hpp"

namespace memwarp {

/// Keeps all the blocks of a launch, compressed, so that they can be timed more than once.
class BlockStore : public std::enable_shared_from_this<BlockStore> {
 public:
  explicit BlockStore(uint32_t warps_per_block) : warps_per_block_(warps_per_block) {}

  void add(const BlockTrace& block);
  /// The blocks from the first on. None may be added while they are being read.
  std::unique_ptr<BlockSource> open();

 private:
  /// For each warp, its count of chunks, the length of its tail, and the tail.
  struct Batch {
    ChunkStore::Chunk words;
    std::vector<ChunkStore::Chunk> chunks;
  };
  class Playback;

  void seal();

  uint32_t warps_per_block_;
  std::shared_ptr<ChunkStore> store_ = std::make_shared<ChunkStore>();
  std::vector<Batch> batches_;
  std::vector<uint32_t> open_words_;
  std::vector<ChunkStore::Chunk> open_chunks_;
};

/// Passes another source's blocks on, and shows each to a function first.
class ObservedSource : public BlockSource {
 public:
  ObservedSource(BlockSource& source, std::function<void(const BlockTrace&)> observe)
      : source_(&source), observe_(std::move(observe)) {}

  BlockTrace next() override {
    BlockTrace block = source_->next();
    observe_(block);
    return block;
  }

 private:
  BlockSource* source_;
  std::function<void(const BlockTrace&)> observe_;
};

}  // namespace memwarp
