#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "traces/stream/block_trace.hpp"

namespace memwarp {

/// Runs another source ahead on a thread of its own. Blocks, and errors, come out exactly as they would
/// without it.
class Prefetcher : public BlockSource {
 public:
  Prefetcher(BlockSource& source, uint64_t blocks);

  BlockTrace next() override;
  bool can_skip() const override { return can_skip_; }
  void skip(uint64_t blocks) override;

 private:
  struct Item {
    uint64_t index;
    BlockTrace block;
    std::exception_ptr error;
  };
  /// Blocks change threads in batches, because a small block takes less time than a wake-up.
  using Batch = std::deque<Item>;

  void produce(const std::stop_token& stop, BlockSource& source, uint64_t blocks);

  bool can_skip_;
  Batch current_;
  std::atomic<uint64_t> wanted_ = 0;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Batch> ready_;
  std::jthread producer_;
};

}  // namespace memwarp
