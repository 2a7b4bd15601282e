#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "traces/trace_survey.hpp"

namespace memwarp {

/// Where each piece of a program's managed buffers lies. The functions that move pieces return the bytes that
/// cross the host link.
///
/// A piece that is not on the host is taken out of the process's page table, so /proc/self/pagemap shows when
/// the program touches it. Unlike a protected page, it can still be given to read() and write().
class ManagedMemory {
 public:
  enum class Side : uint8_t { kNeither, kHost, kDevice };

  struct Piece {
    std::span<std::byte> bytes;
    Side side = Side::kNeither;
    /// Of its values, while the host keeps a copy of a piece that is read mostly.
    std::optional<size_t> copy_hash;
    bool is_read_mostly = false;
    bool is_mapped_for_device = false;
    Side preferred = Side::kNeither;
    Side last_prefetch = Side::kNeither;
  };

  /// What a launch did with one buffer.
  struct Reach {
    uint64_t moved_bytes = 0;
    double host_share = 0;  ///< Of the pieces that it touched, those that stayed on the host.
  };

  static bool can_see_host();

  void add(const Buffer& buffer, Side side);
  void remove(uint64_t address) { buffers_.erase(address); }
  bool is_empty() const { return buffers_.empty(); }
  /// Those that hold the bytes, which lie in one managed buffer.
  std::span<Piece> pieces(uint64_t address, uint64_t bytes);

  /// Brings back what the program has touched. Call it before anything else touches managed memory.
  uint64_t follow_host();
  /// Tells follow_host() that the page faults so far were not the program's.
  void pass_over_faults();
  Reach follow_launch(uint64_t address, const TraceSurvey::Use& use);
  /// As cudaMemPrefetchAsync does. Returns the bytes that moved.
  uint64_t migrate(uint64_t address, uint64_t bytes, Side side);
  /// After a copy or set has read those bytes. Returns the share of them that is on the GPU.
  double follow_read(uint64_t address, uint64_t bytes);
  /// After one has written them, which puts new pieces and whole ones on that side. Returns the same.
  double follow_write(uint64_t address, uint64_t bytes, Side side);

 private:
  std::map<uint64_t, std::vector<Piece>> buffers_;  ///< By address.
  int64_t page_faults_ = -1;
};

}  // namespace memwarp
