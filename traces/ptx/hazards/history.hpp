#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "traces/device_memory.hpp"
#include "traces/ptx/hazards/site.hpp"
#include "traces/ptx/hazards/touch.hpp"

namespace memwarp::ptx {

/// The touches of one use in one stretch of memory.
struct Track {
  uint64_t words;      ///< A bit for each word that they have reached into.
  uint64_t head : 40;  ///< The latest one's place in the history, or zero.
  uint64_t has_asynchronous : 1;
  // These outlast the touches themselves.
  uint64_t first_site : Touch::kSiteBits;
  uint64_t is_vague : 1;  ///< Not all were of whole words and certain to conflict.
};

/// The tracks of a buffer, or of a block's shared memory: for each use that occurs, a sixteenth of its size.
class Area {
 public:
  Area(uint64_t bytes, const Buffer* buffer) : buffer_(buffer), stretches_(bytes / kStretchBytes + 2) {}

  /// Null for shared memory.
  const Buffer* buffer() const { return buffer_; }
  /// Null if there has been no such use anywhere.
  Track* find(Use use, uint64_t stretch) const {
    Track* tracks = tracks_[static_cast<size_t>(use)].get();
    return tracks == nullptr ? nullptr : tracks + stretch;
  }
  Track& track(Use use, uint64_t stretch) {
    if (!tracks_[static_cast<size_t>(use)]) [[unlikely]]
      add_tracks(use);
    return *find(use, stretch);
  }

 private:
  void add_tracks(Use use);

  const Buffer* buffer_;
  uint64_t stretches_;
  std::array<std::shared_ptr<Track>, kUseCount> tracks_;
};

/// The latest touches of a memory, numbered in order from 1. Each track is a chain through them.
class History {
 public:
  static constexpr uint64_t kMaxTouches = 1 << 21;

  uint64_t end() const { return end_; }
  /// The track's touches before it are ordered before all that is still to come.
  uint64_t first_unsettled(const Track& track, Use use) const {
    return first_unsettled_[static_cast<size_t>(track.has_asynchronous != 0 ? use : Use::kSynchronise)];
  }
  /// Settles every touch, but for asynchronous reads and writes from these on.
  void settle(uint64_t first_open_read, uint64_t first_open_write) {
    first_unsettled_ = {std::min(first_open_read, end_), std::min(first_open_write, end_), end_};
    first_kept_ = std::ranges::min(first_unsettled_);
  }
  bool is_forgotten(uint64_t index) const { return index + capacity_ < end_; }
  Touch& operator[](uint64_t index) { return ring_.get()[index & (capacity_ - 1)]; }

  /// Whether the stretch may have an unsettled touch of these words.
  bool concerns(const Area& area, Use use, uint64_t stretch, uint64_t words) const {
    const Track* track = area.find(use, stretch);
    return track != nullptr && track->head >= first_unsettled(*track, use) && (track->words & words) != 0;
  }

  [[gnu::always_inline]] void append(Track& track, Use use, const Touch& touch, uint64_t words,
                                     bool is_vague) {
    if (end_ - first_kept_ >= capacity_ && capacity_ < kMaxTouches) [[unlikely]]
      grow();
    const uint64_t index = end_++;
    Touch& kept = (*this)[index] = touch;
    Track updated = track;
    if (updated.head < first_unsettled(updated, use)) updated = {0, 0, 0, touch.site, 0};
    kept.back = distance(index, updated.head);
    track = {updated.words | words, index, updated.has_asynchronous != 0 || touch.is_asynchronous() ? 1U : 0U,
             updated.first_site, updated.is_vague != 0 || is_vague ? 1U : 0U};
  }

  /// What Touch::back holds.
  static uint32_t distance(uint64_t later, uint64_t earlier) {
    return earlier == 0 ? 0 : static_cast<uint32_t>(std::min<uint64_t>(later - earlier, UINT32_MAX));
  }

 private:
  void grow();

  std::shared_ptr<Touch> ring_;
  uint64_t capacity_ = 0;
  std::array<uint64_t, kUseCount> first_unsettled_{1, 1, 1};
  uint64_t first_kept_ = 1;
  uint64_t end_ = 1;
};

}  // namespace memwarp::ptx
