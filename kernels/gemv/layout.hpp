#pragma once

#include "kernels/parameters.hpp"

namespace memwarp {

/// Where each group of a quantized matrix lies in memory.
struct WeightLayout {
  static constexpr uint64_t kTileRows = 4;
  static constexpr uint64_t kScaleBytes = 2;

  /// As in gemv.cu.
  struct Strides {
    uint64_t tile;
    uint64_t row;
    uint64_t group;
  };

  explicit WeightLayout(const Parameters& parameters);

  uint64_t offset(uint64_t row, uint64_t group_index) const {
    return row / kTileRows * strides.tile + row % kTileRows * strides.row + group_index * strides.group;
  }
  uint64_t group_bytes() const { return group * bits / 8; }
  /// What one thread takes of a group at a time.
  uint64_t chunk_bytes() const;
  /// The widest load that is aligned for every chunk.
  uint64_t load_bytes() const;

  uint64_t rows;
  uint64_t bits;
  uint64_t group;   ///< Weights in a group.
  uint64_t groups;  ///< In a row. The last is filled up with zeros.
  bool inline_scales;
  Strides strides{};
  uint64_t bytes = 0;
  uint64_t separate_scale_bytes = 0;
};

}  // namespace memwarp
