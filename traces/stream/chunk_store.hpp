#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "common/files.hpp"

namespace memwarp {

/// Holds the finished parts of long streams: as they are, compressed once they pass a budget, and in a
/// temporary file once they pass it again. This is what bounds memory when every block of a launch is
/// resident and loops for a long time.
class ChunkStore : public std::enable_shared_from_this<ChunkStore> {
 public:
  /// Copies of a chunk share its bytes.
  class Chunk {
   public:
    Chunk(std::shared_ptr<ChunkStore> store, std::span<const uint32_t> words);
    /// They may be put into `buffer`.
    std::span<const uint32_t> words(std::vector<uint32_t>& buffer) const;
    /// Zero for one that is kept as it is.
    uint32_t packed_bytes() const;

   private:
    struct Packed;
    std::shared_ptr<Packed> packed_;
  };

  static constexpr uint64_t kDefaultBudgetBytes = 48 << 20;
  explicit ChunkStore(uint64_t budget_bytes = kDefaultBudgetBytes) : budget_bytes_(budget_bytes) {}

  Chunk add(std::span<const uint32_t> words) { return {shared_from_this(), words}; }

 private:
  uint64_t spill(std::span<const char> bytes);

  uint64_t budget_bytes_;
  std::atomic<uint64_t> plain_bytes_ = 0;
  std::atomic<uint64_t> resident_bytes_ = 0;
  std::mutex file_mutex_;
  FileHandle file_;
  uint64_t file_bytes_ = 0;
};

}  // namespace memwarp
