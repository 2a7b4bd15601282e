#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "hwmodels/geometry.hpp"
#include "hwmodels/interleave.hpp"
#include "hwmodels/l2/l2_config.hpp"

namespace memwarp {

/// Where one partition keeps a line.
struct SlicePlace {
  uint32_t slice;
  uint64_t index;  ///< Chooses the set within the slice.
};

/// Maps lines to partitions and slices. Slice s belongs to partition s % partitions.
class SliceMap {
 public:
  SliceMap(const L2Config& config, const LineGeometry& geometry)
      : partitions_(config.partitions),
        parity_mask_(config.partitions == 1 ? 0 : config.partition_mask >> geometry.line_shift()),
        chunk_shift_(std::max(
            std::countr_zero(static_cast<unsigned>(config.interleave_bytes)) - geometry.line_shift(), 0)) {
    constexpr uint64_t kSliceSalt = 2;
    for (int partition = 0; partition < partitions_; ++partition) {
      slices_.emplace_back(ceil_div(config.slices - partition, partitions_), kSliceSalt);
    }
  }

  /// The partition whose DRAM holds the line.
  int home(uint64_t line) const { return __builtin_parityll(line & parity_mask_); }

  /// The line's place in `partition`: its home there, or its copy if its home is the other one.
  SlicePlace place(uint64_t line, int partition) const {
    // Of two lines that differ in the mask's lowest bit, each partition is home to one. Leaving that bit out
    // numbers a partition's own lines without gaps, so they fill its slices and sets evenly.
    const uint64_t below = (parity_mask_ & (~parity_mask_ + 1)) - 1;
    const uint64_t dense = (line & below) | ((line >> 1) & ~below);
    const auto [bin, round] = slices_[partition].place(dense >> chunk_shift_);
    return {bin * partitions_ + partition, (round << chunk_shift_) | (dense & low_bits(chunk_shift_))};
  }

 private:
  int partitions_;
  uint64_t parity_mask_;
  int chunk_shift_;
  std::vector<Interleave> slices_;
};

}  // namespace memwarp
