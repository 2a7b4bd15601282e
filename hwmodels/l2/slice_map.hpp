#pragma once

#include <bit>
#include <memory>
#include <vector>

#include "hwmodels/geometry.hpp"
#include "hwmodels/l2/l2_config.hpp"
#include "hwmodels/mapping/mapping.hpp"
#include "hwmodels/messages.hpp"

namespace memwarp {

/// Where one partition keeps a line.
struct SlicePlace {
  uint32_t slice;
  uint64_t index;  ///< Chooses the set within the slice.
};

/// Maps lines to partitions and slices. Slice s belongs to partition s % partitions.
class SliceMap {
 public:
  SliceMap(const L2Config& config, const LineGeometry& geometry);

  /// The partition whose DRAM holds the line.
  int home(uint64_t line) const { return home_of(line).partition; }
  /// The line's place in `partition`: its home there, or its copy if its home is another one.
  SlicePlace place(uint64_t line, int partition) const { return place(home_of(line), partition); }

  /// Addresses a request to its line's slice in `partition`.
  void address(Request& request, int partition) const { address(request, home_of(request.line), partition); }
  void address_home(Request& request) const {
    const Home home = home_of(request.line);
    address(request, home, home.partition);
  }

 private:
  struct Home {
    int partition;
    uint64_t
        index;  ///< Numbers a partition's own lines without gaps, so they fill its slices and sets evenly.
  };

  Home home_of(uint64_t line) const {
    if (many_partitions_) [[unlikely]]
      return home_among_many(line);
    // Of two lines that differ in the mask's lowest bit, each partition is home to one.
    return {__builtin_parityll(line & parity_mask_), (line & run_mask_) | ((line >> 1) & ~run_mask_)};
  }
  Home home_among_many(uint64_t line) const;

  SlicePlace place(Home home, int partition) const {
    // Every partition is home to a line of this index. They must not all meet in one slice and set.
    if (home.partition != partition) home.index += mix_bits(home.partition + 1) >> 24;
    const auto [bin, round] = slices_[partition]->place(home.index >> chunk_shift_);
    return {bin * partitions_ + partition, (round << chunk_shift_) | (home.index & chunk_mask_)};
  }
  void address(Request& request, Home home, int partition) const {
    const SlicePlace found = place(home, partition);
    request.target = static_cast<uint16_t>(found.slice);
    request.index = found.index;
    request.at_home = home.partition == partition;
  }

  int partitions_;
  uint64_t parity_mask_;
  uint64_t run_mask_;  ///< The low bits of a line's number, which never change its home.
  int chunk_shift_;
  uint64_t chunk_mask_;
  std::shared_ptr<const Mapping> many_partitions_;  ///< Null for one or two.
  std::vector<std::shared_ptr<const Mapping>> slices_;
};

}  // namespace memwarp
