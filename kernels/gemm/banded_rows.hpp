#pragma once

#include "kernels/product.hpp"
#include "kernels/weights/weights.hpp"

namespace memwarp {

/// A matrix with a byte of scale for each group. The codes lie row after row. The scales lie by band of 128
/// rows, tile and row, so that those of a block's tile are together.
struct BandedRows {
  static constexpr uint64_t kBandRows = 128;

  /// Allocates `weights` and `scales`, then quantizes and packs the rows into them. Returns their bytes.
  uint64_t fill(const Weights& source, const BuildContext& context, const Product& product);

  Quantizer quantizer;
  uint64_t group;
  uint64_t tile_groups;
  uint64_t cols;  ///< Whole tiles.
  const Buffer* weights = nullptr;
  const Buffer* scales = nullptr;

 private:
  void pack_rows(const Weights& source, const Product& product, uint64_t first, uint64_t end) const;
};

}  // namespace memwarp
