#pragma once

#include <cstdint>
#include <cstring>

#include "traces/launch_info.hpp"

/// A warp's stream is a sequence of 32-bit words. docs/traces.md describes it.
namespace memwarp {

/// The hardware interleaves the threads' local memories, so that lanes at one offset coalesce.
constexpr uint64_t interleaved_local_address(uint64_t offset, uint64_t bytes, uint64_t lane) {
  const uint64_t unit = bytes < 4 ? 4 : bytes;
  return (offset & -unit) * kWarpSize + lane * unit + (offset & (unit - 1));
}

}  // namespace memwarp

namespace memwarp::stream {

constexpr uint32_t kBarrierFlag = 1U << 31;
constexpr uint32_t kBarrierIds = 16;
constexpr uint32_t kRunWords = 2;
constexpr uint32_t kAccessWords = 4;

/// The whole warp has reached a barrier.
struct Barrier {
  uint32_t id = 0;
  uint32_t warps = 0;  ///< How many must arrive. Zero means all that have not exited.
  bool waits = true;

  uint32_t encode() const { return kBarrierFlag | id | (waits ? 0 : 1U << 4) | warps << 8; }
  static Barrier decode(uint32_t word) {
    return {word % kBarrierIds, (word >> 8) & 0xff, (word & 1U << 4) == 0};
  }
};

enum class Form : uint8_t {
  kStrided,   ///< base + lane * stride
  kOffsets,   ///< base + one word per lane
  kAbsolute,  ///< two words per lane
};

constexpr int32_t kMaxStride = (1 << 23) - 1;

constexpr uint32_t list_words(Form form) { return static_cast<uint32_t>(form) * kWarpSize; }

/// Names a counter that warps signal and await. It is stored as an access with no lanes. Numbers are a
/// cluster's own, unless they have kOfGrid; zero is none.
struct Semaphore {
  static constexpr uint64_t kOfGrid = uint64_t{1} << 63;
  uint64_t counter = 0;
  uint32_t count =
      0;  ///< Of a wait, the signals that it needs. Of a `wgmma`, the bytes that it reads from shared memory.
};

/// The addresses of one memory instruction in one space. It points into the stream.
struct Access {
  LaneMask lanes = 0;
  Form form = Form::kStrided;
  Space space = Space::kGlobal;
  bool continues = false;  ///< Other lanes of the same instruction follow, in another space.
  int32_t stride = 0;
  uint64_t base = 0;
  const uint32_t* list = nullptr;

  uint32_t header() const {
    return static_cast<uint32_t>(form) | static_cast<uint32_t>(space) << 2 | (continues ? 1U << 4 : 0) |
           static_cast<uint32_t>(stride) << 8;
  }

  /// Global bases are stored as the difference from the one before, which compresses far better.
  static Access decode(const uint32_t* words, uint64_t& previous_base) {
    Access access{words[0],
                  static_cast<Form>(words[1] & 3),
                  static_cast<Space>((words[1] >> 2) & 3),
                  (words[1] & 1U << 4) != 0,
                  static_cast<int32_t>(words[1]) >> 8,
                  0,
                  words + kAccessWords};
    std::memcpy(&access.base, words + 2, sizeof access.base);
    if (access.space == Space::kGlobal) previous_base = access.base += previous_base;
    return access;
  }

  Semaphore semaphore() const {
    return lanes == 0 ? Semaphore{base, static_cast<uint32_t>(stride)} : Semaphore{};
  }

  uint64_t address(int lane) const {
    if (form == Form::kStrided) return base + static_cast<uint64_t>(int64_t{stride} * lane);
    if (form == Form::kOffsets) return base + list[lane];
    return list[2 * size_t{static_cast<uint32_t>(lane)}] | uint64_t{list[2 * lane + 1]} << 32;
  }
};

}  // namespace memwarp::stream
