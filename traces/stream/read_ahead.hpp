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
class ReadAhead : public BlockSource {
 public:
  ReadAhead(BlockSource& source, uint64_t blocks);

  BlockTrace next() override;

 private:
  struct Item {
    BlockTrace block;
    std::exception_ptr error;
  };
  /// Blocks change threads in batches, because a small block takes less time than a wake-up.
  using Batch = std::deque<Item>;

  void produce(const std::stop_token& stop, BlockSource& source, uint64_t blocks);

  Batch current_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Batch> ready_;
  std::jthread producer_;
};

}  // namespace memwarp
