#pragma once

#include <vector>

#include "traces/ptx/hazards/warp_watch.hpp"

namespace memwarp::ptx {

/// Scattered reads of shared memory that are not in the history yet. A swizzled `ldmatrix` is 32 touches, and
/// as a rule a barrier settles them before anything is written where they read.
class DeferredReads {
 public:
  struct Read {
    RegionAccess access;
    LaneAddresses addresses;
    Touch stamp;
  };

  explicit DeferredReads(uint64_t shared_bytes) : is_read_(shared_bytes / kStretchBytes + 2) {}

  bool is_full() const { return reads_.size() == kMaxReads; }
  bool reach_into(uint64_t stretch) const { return is_read_[stretch] != 0; }
  const std::vector<Read>& all() const { return reads_; }

  void add(const Read& read, uint64_t first_stretch, uint64_t last_stretch) {
    reads_.push_back(read);
    std::fill(&is_read_[first_stretch], &is_read_[last_stretch] + 1, 1);
  }
  void clear() {
    if (!reads_.empty()) std::ranges::fill(is_read_, 0);
    reads_.clear();
  }

 private:
  static constexpr size_t kMaxReads = 4096;

  std::vector<Read> reads_;
  std::vector<uint8_t> is_read_;  ///< For each stretch.
};

}  // namespace memwarp::ptx
