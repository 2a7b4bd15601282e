#pragma once

#include <cstdint>

#include "common/pool.hpp"
#include "hwmodels/cache/retention.hpp"
#include "hwmodels/geometry.hpp"
#include "hwmodels/time.hpp"
#include "traces/launch_info.hpp"

// Parts know each other by these alone. Each has the `time` at which it reaches the part numbered `target`.
namespace memwarp {

/// Concerns one line. It travels from an SM to L2 and on down, and between the levels as a fill.
struct Request {
  enum class Kind : uint8_t {
    kRead,
    kFetch,  ///< Made by a cache that missed.
    kPrefetch,
    kWrite,
    kAtomic,
    kFill,          ///< The data of a fetch.
    kMetadataFill,  ///< The same, where that says how other lines are compressed.
  };

  Time time = 0;
  uint64_t line = 0;
  uint64_t index = 0;               ///< The line's position among those of its target.
  const ByteMask* bytes = nullptr;  ///< Of a write that does not cover its sectors.
  SectorMask sectors = 0;           ///< Below L2, none if the data is compressed.
  SectorMask complete = 0;          ///< The sectors of which a write covers every byte.
  uint32_t site = 0;
  PoolId tag = kNoItem;  ///< The asker's own, which the reply hands back. A fetch without one gets no fill.
  uint16_t target = 0;
  uint16_t source = 0;  ///< The GPC that the answer goes to, or the cache that the fill does.
  uint16_t sm = 0;      ///< Within its GPC.
  uint16_t prefetch_bytes = 0;
  uint16_t payload_bytes = 0;  ///< What it carries over a link or, below L2, what DRAM is to move.
  uint8_t atomic_depth = 0;    ///< How many lanes update one address.
  AtomicKind atomic = AtomicKind::kInteger;
  Retention retention = Retention::kNormal;
  Kind kind = Kind::kRead;
  Kind fill_kind = Kind::kFill;
  bool at_home = true;   ///< Whether its target is in the partition whose DRAM holds the line.
  bool crossed = false;  ///< Whether it comes from another partition.

  bool writes() const { return kind == Kind::kWrite || kind == Kind::kAtomic; }
};

struct ResidentBlock;

/// All that reaches an SM. Its target is the SM's GPC.
struct Answer {
  enum class Kind : uint8_t {
    kReadData,
    kAtomicData,
    kWriteDone,
    kBlock,  ///< A block to run.
    kWake,   ///< The end of a wait of the warp `tag`, for a signal.
  };

  Time time = 0;
  const ResidentBlock* block = nullptr;
  uint32_t tag = kNoItem;
  uint16_t target = 0;
  uint16_t sm = 0;
  uint16_t payload_bytes = 0;
  Kind kind = Kind::kReadData;
};

/// Tells the dispatcher that an SM has room for another block.
struct BlockEnd {
  Time time = 0;
  uint32_t block_slot = 0;
  uint16_t target = 0;
};

/// How long a channel's queues make a transfer wait for room, for each of its bytes. The channel posts it now
/// and then, and the caches above read it. That is what slows writers down.
struct Backlog {
  Time read_time_per_byte = 0;
  Time write_time_per_byte = 0;

  bool operator==(const Backlog&) const = default;
};

}  // namespace memwarp
