#include "kernels/sparse/matrix_files.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"

namespace memwarp {
namespace {

bool is_smtx(const fs::path& name) {
  return lower_case(name.filename().string()).find(".smtx") != std::string::npos;
}

SparseMatrix read_matrix_text(const fs::path& name, ByteSource source) {
  return is_smtx(name) ? read_smtx(name, source) : read_matrix_market(name, std::move(source));
}

/// SuiteSparse keeps NAME/NAME.mtx, often beside a right-hand side or coordinates in the same format.
SparseMatrix read_from_archive(const fs::path& path, std::unique_ptr<Archive> archive) {
  std::optional<SparseMatrix> matrix;
  uint64_t others = 0;
  fs::path other;
  while (const auto member = archive->next()) {
    const fs::path& name = member->name;
    if (name.extension() == ".npy" && !matrix && others == 0) return read_npz(path);
    if (matrix || name.filename().string().starts_with('.') ||
        (lower_case(name.extension().string()) != ".mtx" && !is_smtx(name)))
      continue;
    if (name.stem() == name.parent_path().filename()) {
      matrix = read_matrix_text(name, archive->source());
    } else {
      ++others;
      other = name;
    }
  }
  if (matrix) return std::move(*matrix);
  if (others == 0) throw InputError("the archive holds no .mtx or .smtx file");
  if (others > 1)
    throw InputError("the archive holds {} matrices, such as {}. Unpack it, and name one", others,
                     other.string());
  archive = Archive::open(path);
  while (const auto member = archive->next()) {
    if (member->name == other) matrix = read_matrix_text(other, archive->source());
  }
  return std::move(matrix).value();
}

}  // namespace

SparseMatrix from_entries(uint64_t rows, uint64_t cols, std::vector<MatrixEntry> entries) {
  std::ranges::stable_sort(entries, {},
                           [](const MatrixEntry& entry) { return uint64_t{entry.row} << 32 | entry.column; });
  SparseMatrix matrix{.cols = cols};
  for (const MatrixEntry& entry : entries) {
    while (matrix.rows() < entry.row) matrix.end_row();
    if (matrix.columns.size() > matrix.starts.back() && matrix.columns.back() == entry.column) {
      matrix.values.back() += entry.value;
    } else {
      matrix.add(entry.column, entry.value);
    }
  }
  while (matrix.rows() < rows) matrix.end_row();
  return matrix;
}

SparseMatrix read_sparse_matrix(const fs::path& path) {
  ByteSource whole = open_bytes(path);
  try {
    if (auto archive = Archive::open(path)) return read_from_archive(path, std::move(archive));
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
  return read_matrix_text(path, std::move(whole));
}

}  // namespace memwarp
