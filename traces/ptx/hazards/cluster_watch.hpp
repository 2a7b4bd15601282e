#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <tuple>
#include <vector>

#include "traces/ptx/hazards/barrier_watch.hpp"
#include "traces/ptx/hazards/deferred_reads.hpp"
#include "traces/ptx/hazards/search.hpp"
#include "traces/ptx/hazards/warp_watch.hpp"

namespace memwarp::ptx {

/// Which bytes of a block's shared memory have been written.
class WrittenBytes {
 public:
  explicit WrittenBytes(uint64_t bytes) : bits_(bytes / 64 + 1) {}

  void clear() { std::ranges::fill(bits_, 0); }
  void add(uint64_t first, uint64_t count) {
    for_each_word(first, count, [&](uint64_t word, uint64_t mask) { bits_[word] |= mask; });
  }
  bool contains(uint64_t first, uint64_t count) const {
    uint64_t missing = 0;
    for_each_word(first, count, [&](uint64_t word, uint64_t mask) { missing |= mask & ~bits_[word]; });
    return missing == 0;
  }

 private:
  template <class Visit>
  static void for_each_word(uint64_t first, uint64_t count, Visit visit) {
    const uint64_t last = first + count - 1;
    uint64_t mask = ~uint64_t{0} << (first % 64);
    for (uint64_t word = first / 64; word < last / 64; ++word) visit(word, std::exchange(mask, ~uint64_t{0}));
    visit(last / 64, mask & (~uint64_t{0} >> (63 - last % 64)));
  }

  std::vector<uint64_t> bits_;
};

struct BlockWatch {
  uint32_t rank;
  Area shared;
  WrittenBytes written;
  BarrierWatch divergence;
  std::deque<WarpWatch> warps;
  std::array<Clocks, stream::kBarrierIds> arrivals;  ///< Of warps that did not stay to wait.
};

/// What an `mbarrier` passes on.
struct MemoryBarrierWatch {
  Touch initialisation;
  Clocks open;
  Clocks completed;
};

/// What the search for hazards keeps for the blocks of a running cluster. It is used for one after another.
struct ClusterWatch {
  ClusterWatch(HazardSearch& owner, const LaunchInfo& launch, uint64_t shared_bytes);

  void start(uint64_t first_block);
  /// The warps `waiting` of that block pass a barrier. A bit stands for each.
  void release_barrier(uint32_t rank, uint32_t id, uint32_t waiting, bool is_of_whole_block);
  void finish();
  /// An agent makes this touch, which has that place in the history.
  void note_unfinished(Use use, uint64_t index, const Touch& touch);
  /// A time that is later than every access so far.
  Time tick() { return ++now; }

  HazardSearch* search;
  std::deque<BlockWatch> blocks;
  uint32_t first_block = 0;
  Time now = 1;
  History history;               ///< Of shared memory.
  DeferredReads deferred_reads;  ///< Only where the cluster is one block.
  /// Of reads and of writes: the first touch of each piece of an agent's work that some thread may not know
  /// of.
  std::array<std::vector<std::pair<uint64_t, Touch>>, 2> unfinished;
  Flags flags;
  std::map<uint32_t, MemoryBarrierWatch> memory_barriers;  ///< By address, which includes the rank.
  std::array<Clocks, 2> barrier_phases;                    ///< Of `barrier.cluster`, by parity.
  /// Each warp's latest access to each other block's shared memory: by that block's rank, and the warp.
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, Touch> visits;
  StagedStore staged;
};

}  // namespace memwarp::ptx
