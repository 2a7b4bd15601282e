#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <vector>

namespace memwarp {

/// An array of figures indexed by an enum that ends in kCount.
template <class Key, class Value = double>
struct Figures {
  std::array<Value, static_cast<size_t>(Key::kCount)> values{};

  Value& operator[](Key key) { return values[static_cast<size_t>(key)]; }
  Value operator[](Key key) const { return values[static_cast<size_t>(key)]; }
  template <class OtherValue>
  void add(const Figures<Key, OtherValue>& other, Value scale = 1) {
    for (size_t index = 0; index < values.size(); ++index)
      values[index] += scale * static_cast<Value>(other.values[index]);
  }
};

/// Counted for each site: one memory instruction touching one buffer.
enum class Counter : uint8_t {
  // These follow from addresses alone, and are counted for every block that runs.
  kRequests,
  kLogicalBytes,
  kSectors,
  kWavefronts,
  kTagWavefronts,
  kBankConflicts,
  // These depend on the state of the caches.
  kTimedSectors,  ///< kSectors as the timed model saw it.
  kL1HitSectors,
  kL2ReadSectors,
  kL2WriteSectors,
  kL2HitSectors,
  kBridgeSectors,  ///< Looked up again in the other partition.
  kBridgeHitSectors,
  kDramReadBytes,
  kDramWriteBytes,
  kRowActivations,
  kL2Requests,
  kDramReads,
  kPartialFillBytes,  ///< Of kDramReadBytes, those read to complete what was only partly written.
  kMetadataBytes,     ///< Of kDramReadBytes and kDramWriteBytes, those that say how units are compressed.
  kDramSavedBytes,    ///< What the same transfers would have moved beyond those if nothing were compressed.
  // Compressed units make the crossbar carry these beyond kL2ReadSectors and kL2WriteSectors.
  kUnpackedReadSectors,
  kPackedWriteSectors,
  kPrefetchedSectors,
  kUsefulPrefetchSectors,  ///< Counted for the access that found them.
  kL3ReadSectors,
  kL3WriteSectors,
  kL3HitSectors,  ///< Of kL3ReadSectors.
  kCount,
};

/// What a resident warp is doing. Nsight Compute's stall reasons.
enum class WarpState : uint8_t {
  kSelected,
  kNotSelected,
  kWait,
  kMathPipeThrottle,
  kMioThrottle,
  kLgThrottle,
  kShortScoreboard,
  kLongScoreboard,
  kBarrier,
  kDrain,
  kNoInstruction,
  kCount,
};

/// Times, each a mean over the GPU's units of that kind.
enum class Busy : uint8_t {
  kIssue,
  kAlu,
  kFma,
  kMultiplier,
  kFp16,
  kFp64,
  kXu,
  kTensor,
  kL1,
  kSmToGpc,
  kGpcToSm,
  kGpcToL2,
  kL2ToGpc,
  kBridge,
  kL2,
  kL3,
  kDram,
  kDispatcher,
  kSmActive,
  kBusiestL2Slice,  ///< Not a mean.
  kCount,
};

enum class Execution : uint8_t { kWarps, kThreads, kCount };

/// Everything that is counted in a launch. Sampling takes differences and multiples of it.
struct Tally {
  std::vector<Figures<Counter>> sites;
  std::vector<Figures<Execution>> runs;
  std::vector<Figures<WarpState>> warp_time;  ///< For each instruction, in Time units.
  Figures<Busy> busy;

  void add(const Tally& other, double scale = 1) {
    add_all(sites, other.sites, scale);
    add_all(runs, other.runs, scale);
    add_all(warp_time, other.warp_time, scale);
    busy.add(other.busy, scale);
  }

  /// Rounded alike however the sites are numbered, which depends on the threads.
  double sum(Counter counter) const {
    std::vector<double> terms(sites.size());
    for (size_t site = 0; site < sites.size(); ++site) terms[site] = sites[site][counter];
    std::ranges::sort(terms);
    return std::accumulate(terms.begin(), terms.end(), 0.0);
  }

  void add(const std::vector<Figures<Counter, int64_t>>& counts) { add_all(sites, counts, 1); }
  void add(const std::vector<Figures<Execution, int64_t>>& counts) { add_all(runs, counts, 1); }
  void add(const std::vector<Figures<WarpState, int64_t>>& times) { add_all(warp_time, times, 1); }

  Figures<Counter>& site(uint32_t index) {
    if (index >= sites.size()) sites.resize(index + 1);
    return sites[index];
  }

 private:
  template <class Key, class Value>
  static void add_all(std::vector<Figures<Key>>& to, const std::vector<Figures<Key, Value>>& from,
                      double scale) {
    if (to.size() < from.size()) to.resize(from.size());
    for (size_t index = 0; index < from.size(); ++index) to[index].add(from[index], scale);
  }
};

}  // namespace memwarp
