#include "traces/stream/read_ahead.hpp"
#include <utility>
#include "common/parallel.hpp"

namespace memwarp {
namespace {

constexpr size_t kBatchWords = 1 << 15;
/// A chunk is packed, and may be in a file. Long blocks are timed a wave at a time, so waves of them must
/// fit.
constexpr size_t kWordsPerChunk = 32;
constexpr size_t kMaxBatches = 128;

size_t weight_in_words(const BlockTrace& block) {
  size_t words = 64 + block.tails.size();
  for (const BlockTrace::Warp& warp : block.warps) words += kWordsPerChunk * warp.chunks.size();
  return words;
}

}  // namespace

ReadAhead::ReadAhead(BlockSource& source, uint64_t blocks)
    : producer_([this, &source, blocks](const std::stop_token& stop) { produce(stop, source, blocks); }) {}

void ReadAhead::produce(const std::stop_token& stop, BlockSource& source, uint64_t blocks) {
  bool has_yielded = false;
  for (uint64_t index = 0; index < blocks && !stop.stop_requested();) {
    Batch batch;
    for (size_t words = 0; words < kBatchWords && index < blocks; ++index) {
      const BackgroundWork work;
      Item& item = batch.emplace_back();
      try {
        item.block = source.next();
        words += weight_in_words(item.block);
      } catch (...) {
        item.error = std::current_exception();
        index = blocks - 1;
      }
    }
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [&] { return ready_.size() < kMaxBatches; })) return;
    ready_.push_back(std::move(batch));
    changed_.notify_all();
    if (ready_.size() == kMaxBatches / 2 && !std::exchange(has_yielded, true)) yield_to_other_threads();
  }
}

BlockTrace ReadAhead::next() {
  if (current_.empty()) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !ready_.empty(); });
    current_ = std::move(ready_.front());
    ready_.pop_front();
    changed_.notify_all();
  }
  Item item = std::move(current_.front());
  current_.pop_front();
  if (item.error) std::rethrow_exception(item.error);
  return std::move(item.block);
}

}  // namespace memwarp
