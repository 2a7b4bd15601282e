#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "traces/stream/block_trace.hpp"
#include "traces/stream/encoding.hpp"

namespace memwarp {

using LaneAddresses = std::array<uint64_t, kWarpSize>;

/// All ones for a lane in `lanes`, else zero. Loops over lanes use it in place of a branch, and so vectorise.
constexpr uint64_t lane_select(uint64_t lanes, uint64_t lane) { return -((lanes >> lane) & 1); }

/// Builds one warp's stream. It is all inline so that it is vectorised with the interpreter that calls it.
class StreamWriter {
 public:
  explicit StreamWriter(std::shared_ptr<ChunkStore> store) : store_(std::move(store)) {}

  void begin_run(uint32_t run, LaneMask lanes) {
    if (size_ >= kChunkWords) seal();
    uint32_t* words = append(stream::kRunWords);
    words[0] = run;
    words[1] = lanes;
  }

  void add_barrier(const stream::Barrier& barrier) { *append(1) = barrier.encode(); }

  void add_access(Space space, LaneMask lanes, const LaneAddresses& addresses, bool continues = false) {
    stream::Access access{.lanes = lanes, .space = space, .continues = continues};
    if (lanes == 0 || fit_stride(addresses, access)) {
      add_head(access);
    } else if (!add_near_list(addresses, access)) {
      add_far_list(addresses, access);
    }
  }

  void add_semaphore(stream::Semaphore semaphore, bool continues = false) {
    add_head({.space = Space::kConstant,
              .continues = continues,
              .stride = static_cast<int32_t>(std::min<uint32_t>(semaphore.count, stream::kMaxStride)),
              .base = semaphore.counter});
  }

  struct Mark {
    size_t chunks;
    size_t size;
    uint64_t previous_base;
  };
  Mark mark() const { return {chunks_.size(), size_, previous_base_}; }
  /// Forgets what came after the mark, unless that has been packed already. Returns whether it did.
  bool rewind(const Mark& mark) {
    if (mark.chunks != chunks_.size()) return false;
    size_ = mark.size;
    previous_base_ = mark.previous_base;
    return true;
  }

  /// Rearranges the accesses that came after the mark, all of one run. `order` lists each of them once.
  void reorder_accesses(const Mark& mark, std::span<const uint32_t> order);

  /// An access of another stream, as it is.
  void copy_access(const stream::Access& access) {
    std::copy_n(access.list, stream::list_words(access.form), add_head(access));
  }

  size_t tail_words() const { return size_; }
  /// Of all but the tail.
  uint64_t packed_bytes() const { return packed_bytes_; }

  /// Moves the stream into `block` and starts a new one.
  void finish(BlockTrace& block) {
    block.add_warp(std::move(chunks_), {words_.data(), size_});
    clear();
  }

  void clear() {
    chunks_.clear();
    packed_bytes_ = size_ = 0;
    previous_base_ = 0;
  }

 private:
  static constexpr size_t kChunkWords = 1024;

  static bool fit_stride(const LaneAddresses& addresses, stream::Access& access) {
    const int first = std::countr_zero(access.lanes);
    const LaneMask others = access.lanes & (access.lanes - 1);
    const int second = others == 0 ? first : std::countr_zero(others);
    auto stride = static_cast<int64_t>(addresses[second] - addresses[first]);
    if (second - first > 1) stride /= second - first;
    if (stride > stream::kMaxStride || stride < -stream::kMaxStride) return false;

    const uint64_t base = addresses[first] - static_cast<uint64_t>(stride * first);
    const int last = std::bit_width(access.lanes) - 1;
    if (addresses[last] != base + static_cast<uint64_t>(stride * last)) return false;
    uint64_t difference = 0;
    uint64_t expected = base;
    for (uint64_t lane = 0; lane < kWarpSize; ++lane, expected += stride) {
      difference |= (addresses[lane] ^ expected) & lane_select(access.lanes, lane);
    }
    if (difference != 0) return false;
    access.base = base;
    access.stride = static_cast<int32_t>(stride);
    return true;
  }

  /// For lanes within 2 GiB of the first, so that 32-bit arithmetic will do. Returns whether they are.
  bool add_near_list(const LaneAddresses& addresses, stream::Access& access) {
    const LaneMask lanes = access.lanes;
    const uint64_t first = addresses[std::countr_zero(lanes)];
    constexpr uint64_t kReach = uint64_t{1} << 31;
    std::array<int32_t, kWarpSize> distances;
    uint64_t spread = 0;
    for (uint64_t lane = 0; lane < kWarpSize; ++lane) {
      const uint64_t distance = (addresses[lane] - first) & lane_select(lanes, lane);
      spread |= distance + kReach;
      distances[lane] = static_cast<int32_t>(distance);
    }
    if (spread > UINT32_MAX) return false;
    int32_t lowest = 0;
    for (const int32_t distance : distances) lowest = std::min(lowest, distance);
    access.form = stream::Form::kOffsets;
    access.base = first + static_cast<uint64_t>(int64_t{lowest});
    uint32_t* list = add_head(access);
    for (uint32_t lane = 0; lane < kWarpSize; ++lane)
      list[lane] =
          (static_cast<uint32_t>(distances[lane]) - static_cast<uint32_t>(lowest)) & -((lanes >> lane) & 1);
    return true;
  }

  [[gnu::noinline]] void add_far_list(const LaneAddresses& addresses, stream::Access access) {
    access.form = stream::Form::kAbsolute;
    LaneAddresses active{};
    for_each_bit(access.lanes, [&](int lane) { active[lane] = addresses[lane]; });
    std::memcpy(add_head(access), active.data(), sizeof active);
  }

  /// Returns where the access's list goes.
  uint32_t* add_head(const stream::Access& access) {
    uint32_t* words = append(stream::kAccessWords + stream::list_words(access.form));
    words[0] = access.lanes;
    words[1] = access.header();
    const uint64_t stored_base = access.space == Space::kGlobal
                                     ? access.base - std::exchange(previous_base_, access.base)
                                     : access.base;
    std::memcpy(words + 2, &stored_base, sizeof stored_base);
    return words + stream::kAccessWords;
  }

  uint32_t* append(size_t count) {
    if (size_ + count > words_.size()) [[unlikely]]
      grow(count);
    size_ += count;
    return &words_[size_ - count];
  }

  [[gnu::noinline]] void grow(size_t count) { words_.resize(2 * (size_ + count)); }

  [[gnu::noinline]] void seal() {
    chunks_.push_back(store_->add({words_.data(), size_}));
    packed_bytes_ += chunks_.back().packed_bytes();
    size_ = 0;
    previous_base_ = 0;
  }

  std::shared_ptr<ChunkStore> store_;
  std::vector<ChunkStore::Chunk> chunks_;
  std::vector<uint32_t> words_;
  size_t size_ = 0;
  uint64_t packed_bytes_ = 0;
  uint64_t previous_base_ = 0;
};

}  // namespace memwarp
