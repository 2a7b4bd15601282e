#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/files.hpp"

namespace memwarp {

/// Compressed rows on the host, each in order of column.
struct SparseMatrix {
  static constexpr uint64_t kMaxSide = 1 << 24;
  static constexpr uint64_t kMaxEntries = 1 << 28;

  uint64_t cols = 0;
  std::vector<uint32_t> starts{0};
  std::vector<uint32_t> columns;
  std::vector<float> values;

  uint64_t rows() const { return starts.size() - 1; }
  uint32_t length(uint64_t row) const { return starts[row + 1] - starts[row]; }
  std::span<const uint32_t> columns_of(uint64_t row) const {
    return std::span(columns).subspan(starts[row], length(row));
  }
  std::span<float> values_of(uint64_t row) { return std::span(values).subspan(starts[row], length(row)); }

  void add(uint64_t column, float value) {
    columns.push_back(static_cast<uint32_t>(column));
    values.push_back(value);
  }
  /// A whole row, of these columns of a dense one.
  void add_row(std::span<const uint32_t> kept, std::span<const float> dense);
  /// Ends the row that add() has been filling. Too many entries are an error.
  void end_row();
};

/// A Matrix Market file, alone or in SuiteSparse's archive; DLMC's .smtx; or SciPy's .npz.
SparseMatrix read_sparse_matrix(const fs::path& path);

/// Place i holds the row, or the column, that was at `rows[i]` or `cols[i]`. An empty list changes nothing.
struct Ordering {
  std::vector<uint32_t> rows;
  std::vector<uint32_t> cols;
};

/// The longest first.
Ordering order_by_length(const SparseMatrix& matrix);
/// Reverse Cuthill-McKee on the graph that joins each row to its columns, so that any shape will do.
Ordering order_by_bandwidth(const SparseMatrix& matrix);
SparseMatrix reordered(const SparseMatrix& matrix, const Ordering& ordering);

}  // namespace memwarp
