#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "hwmodels/geometry.hpp"
#include "traces/launch_info.hpp"

namespace memwarp {

/// Local memory lies above every buffer, a piece for each resident warp.
constexpr uint64_t kLocalMemory = uint64_t{1} << 57;

inline uint64_t local_memory_of(const LaunchInfo& launch, uint64_t block_slot, uint32_t warp) {
  const auto warp_bytes = round_up<uint64_t>(uint64_t{launch.local_bytes} * kWarpSize, kMaxLineBytes);
  return kLocalMemory + (block_slot * launch.warps_per_block() + warp) * warp_bytes;
}

/// What a count is attributed to.
struct Site {
  static constexpr uint32_t kNone = ~uint32_t{0};

  uint32_t instruction = kNone;  ///< None for the write-back of what an earlier launch left in a cache.
  Space space = Space::kGlobal;
  uint32_t buffer = kNone;

  auto operator<=>(const Site&) const = default;
};

/// Numbers the sites of a launch as they are first met, by any thread. No result may depend on the numbers.
class SiteTable {
 public:
  /// The lines from `first_line` on that lie in one buffer, or between the same two.
  struct Extent {
    uint64_t first_line = 0;
    uint64_t lines = 0;
    uint32_t buffer = Site::kNone;

    bool holds(uint64_t line) const { return line - first_line < lines; }
  };

  /// `earlier_sites` is the count of those of the launches before, which may have left dirty lines.
  SiteTable(const LaunchInfo& launch, const LineGeometry& geometry, uint32_t earlier_sites = 0)
      : launch_(&launch), line_shift_(geometry.line_shift()), earlier_sites_(earlier_sites) {}

  uint32_t number_of(const Site& site);
  Site site(uint32_t number) const;
  uint32_t size() const { return size_; }

  /// A line that two buffers share counts as the later one's.
  Extent extent_of(uint64_t line) const;
  Space space_of(uint64_t line) const {
    return line << line_shift_ >= kLocalMemory ? Space::kLocal : Space::kGlobal;
  }

  /// What a dirty line remembers of the site that wrote it.
  uint32_t writer_of(uint32_t site) const { return earlier_sites_ + site; }
  /// Not below size() if it is of an earlier launch.
  uint32_t site_of_writer(uint32_t writer) const { return writer - earlier_sites_; }

 private:
  const LaunchInfo* launch_;
  int line_shift_;
  uint32_t earlier_sites_;
  std::atomic<uint32_t> size_ = 0;
  mutable std::mutex mutex_;
  std::vector<Site> sites_;
  std::map<Site, uint32_t> numbers_;
};

}  // namespace memwarp
