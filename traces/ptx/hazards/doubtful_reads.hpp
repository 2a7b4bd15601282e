#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "traces/ptx/hazards/findings.hpp"

namespace memwarp::ptx {

class DoubtfulReads;

/// A line that reads, and the line that it races with, or itself if it leaves its array. With none, it reads
/// what nothing has written.
using Doubt = std::pair<SourceLine, std::optional<SourceLine>>;

/// What doubtful reads get in a trial.
struct Garbage {
  const DoubtfulReads* reads;
  std::optional<Doubt> only;  ///< Empty for all.
  uint32_t word;

  std::byte at(uint64_t address) const { return static_cast<std::byte>(word >> (address % 4 * 8)); }

  bool is_for(const Doubt& doubt) const { return only.value_or(doubt) == doubt; }
};

/// Correct kernels read what they then drop: a tile's rows beyond the matrix, or the next stage of a pipeline
/// that has ended. So a read that races, or finds nothing written, is a hazard only if garbage in its place
/// gives another result.
class DoubtfulReads {
 public:
  /// Runs the blocks again, and returns whether the result changed.
  using Trial = std::function<bool(const Garbage&)>;
  struct RacingBytes {
    Doubt doubt;
    LaneMask lanes;
    ByteRange bytes;
  };

  void note_unwritten(const Witness& load, uint64_t address, uint64_t bytes);
  bool takes_more_races() const;
  /// The next blocks get a trial even if they read like others, as the last of a grid should.
  void forget_acquittals() { acquitted_.clear(); }
  /// `place` is the first byte of the touch's stretch.
  void note_race(const Touch& read, WatchedByte place, RacingBytes racing,
                 const std::function<void(Findings&)>& report);
  std::span<const RacingBytes> races_of(const Touch& read, WatchedByte place) const;

  /// Call when the blocks that made the reads have ended. Without a trial, every read counts. So does every
  /// race unless the blocks `have_result` that could change.
  void judge(Findings& findings, const Trial& trial, bool have_result);

 private:
  struct Suspect {
    std::function<void(Findings&)> report;
    uint64_t bytes = 0;  ///< Of all its reads. It tells a block at an edge from the others.
  };
  using ReadKey = std::tuple<uint32_t, uint8_t, Time, uint32_t, const Buffer*, uint64_t>;

  static ReadKey key_of(const Touch& read, WatchedByte place);
  bool deserves_trial();
  std::set<Doubt> find_guilty(const Trial& trial) const;

  std::map<Doubt, Suspect> suspects_;
  std::map<ReadKey, std::vector<RacingBytes>> races_;
  size_t race_count_ = 0;
  std::set<Doubt> convicted_;
  std::map<Doubt, std::set<uint64_t>> acquitted_;  ///< With their bytes.
  uint64_t occasions_ = 0;
  uint64_t trials_ = 0;
};

}  // namespace memwarp::ptx
