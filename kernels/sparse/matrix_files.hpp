#pragma once

#include "common/archive.hpp"
#include "kernels/sparse/sparse_matrix.hpp"

/// The parts of read_sparse_matrix(). `name` is for the errors.
namespace memwarp {

struct MatrixEntry {
  uint32_t row;
  uint32_t column;
  float value;
};

/// The entries must lie within the sizes. Those that are given twice are added.
SparseMatrix from_entries(uint64_t rows, uint64_t cols, std::vector<MatrixEntry> entries);

/// Coordinate or array; real, integer or pattern; general, symmetric or skew-symmetric.
SparseMatrix read_matrix_market(const std::string& name, ByteSource source);
/// The sizes, the rows' starts, and the columns. It has no values, so they are ones.
SparseMatrix read_smtx(const std::string& name, const ByteSource& source);
/// What scipy.sparse.save_npz() makes of a csr, csc or coo matrix.
SparseMatrix read_npz(const fs::path& path);

}  // namespace memwarp
