#pragma once

#include "kernels/parameters.hpp"
#include "kernels/weights/packed_layer.hpp"

namespace memwarp {

/// A dense matrix before it is quantized or pruned: random, or a tensor of a file. It is read a row at a
/// time.
class Weights {
 public:
  /// From `weights`, `rows` and `cols`. A tensor settles those of the last two that were not given; the
  /// others cut it down.
  explicit Weights(Parameters& parameters);

  uint64_t rows() const { return rows_; }
  uint64_t cols() const { return cols_; }
  /// Zeros follow if `values` is longer than the row.
  void read_row(uint64_t row, std::span<float> values) const;
  float largest_in_row(uint64_t row) const;
  /// The row's own blocks if the file has them in this format. Otherwise null.
  const std::byte* stored_row(uint64_t row, const Format& format) const;
  /// For `format=stored`, settles the format and its group as nearly like the tensor's as the library can.
  void settle_stored_format(Parameters& parameters) const;

 private:
  std::string source_;
  std::shared_ptr<Checkpoint> file_;
  std::optional<Tensor> tensor_;
  std::optional<PackedLayer> packed_;  ///< If the tensor has only the codes.
  uint64_t rows_;
  uint64_t cols_;
};

/// `rows`, `cols` and `weights`, around a workload's own.
std::vector<Parameter> with_matrix_parameters(uint64_t rows, uint64_t cols, std::vector<Parameter> own);

}  // namespace memwarp
