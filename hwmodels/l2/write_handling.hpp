#pragma once

#include "hwmodels/cache/write_back_cache.hpp"
#include "hwmodels/policy.hpp"

namespace memwarp {

/// What a request has done to a slice's contents, and what must follow from that.
struct L2Effect {
  WriteBackCache::Read read;  ///< What it found, what is to be fetched, and the line that it pushed out.
  CacheLine* line =
      nullptr;             ///< Set if the request must wait for those of its sectors that are on their way.
  Writeback passed_on;     ///< Written data that goes to memory now.
  bool is_kept = true;     ///< Of a write.
  bool goes_home = false;  ///< Whether the request itself goes on, to its line's home partition.
};

/// What a write does at its home slice. It keeps no state, and is shared by all threads.
class WriteHandling {
 public:
  struct Write {
    WriteBackCache::Access access;
    SectorMask complete;    ///< The sectors of which it covers every byte.
    const ByteMask* bytes;  ///< For the others.
    uint32_t writer;

    /// Makes the line dirty, and returns the one that it pushed out.
    Writeback put_into(WriteBackCache& cache) const { return cache.write(access, complete, bytes, writer); }
  };

  virtual ~WriteHandling() = default;
  virtual void write(WriteBackCache& cache, const Write& write, L2Effect& effect) const = 0;
};

/// Each is a file write_handling/NAME.cpp that defines `WriteHandlingPolicy NAME_write_handling()`.
using WriteHandlingPolicy = Policy<WriteHandling>;
template <>
std::deque<WriteHandlingPolicy>& policies();

}  // namespace memwarp
