#include <cmath>
#include <map>

#include "common/error.hpp"
#include "common/text.hpp"
#include "common/zeroed_array.hpp"
#include "kernels/sparse/matrix_files.hpp"
#include "kernels/user/npy.hpp"

namespace memwarp {
namespace {

class StoredArray {
 public:
  StoredArray(const Archive::Member& member, Archive& archive) : name_(member.name) {
    NpyReader reader(member.name, archive.source(), member.bytes);
    shape_ = reader.shape();
    if (shape_.count() > 2 * SparseMatrix::kMaxEntries)
      throw InputError("{}: a matrix may have {} entries at most", name_,
                       with_commas(SparseMatrix::kMaxEntries));
    data_ = ZeroedArray<std::byte>(shape_.bytes());
    reader.read(data_.data());
  }

  uint64_t count() const { return shape_.count(); }
  long double at(uint64_t index) const {
    if (index >= count()) throw InputError("{} is too short for the other arrays", name_);
    return shape_.type->read(&data_[index * shape_.type->bytes]);
  }
  uint32_t whole(uint64_t index, uint64_t minimum, uint64_t maximum) const {
    const long double value = at(index);
    if (value != std::floor(value) || value < minimum || value > maximum)
      throw InputError("{}: element {} is {}, but must be a whole number from {} to {}", name_, index, value,
                       minimum, maximum);
    return static_cast<uint32_t>(value);
  }

 private:
  std::string name_;
  ArrayShape shape_;
  ZeroedArray<std::byte> data_{0};
};

/// The array holds three letters, as bytes or in UTF-32.
std::string read_format(Archive& archive) {
  for (auto member = archive.next(); !member || member->name != "format.npy"; member = archive.next()) {
    if (!member) return "";
  }
  std::string text(1 << 10, '\0');
  text.resize(read_fully(archive.source(), text));
  std::erase(text, '\0');
  return text.substr(text.rfind('\n') + 1);
}

}  // namespace

SparseMatrix read_npz(const fs::path& path) {
  const std::string format = read_format(*Archive::open(path));
  if (format != "csr" && format != "csc" && format != "coo")
    throw InputError(
        "this holds no csr, csc or coo matrix. Write it with scipy.sparse.save_npz(FILE, matrix.tocsr())");
  const std::unique_ptr<Archive> archive = Archive::open(path);
  std::map<std::string, StoredArray> arrays;
  while (const auto member = archive->next()) {
    for (const char* name : {"shape", "data", "indices", "indptr", "row", "col"}) {
      if (member->name.stem() == name) arrays.try_emplace(name, *member, *archive);
    }
  }
  const auto array = [&](const char* name) -> const StoredArray& {
    if (!arrays.contains(name)) throw InputError("{}.npy is missing", name);
    return arrays.at(name);
  };
  const uint64_t rows = array("shape").whole(0, 1, SparseMatrix::kMaxSide);
  const uint64_t cols = array("shape").whole(1, 1, SparseMatrix::kMaxSide);
  const StoredArray& values = array("data");
  std::vector<MatrixEntry> entries;
  const auto add = [&](uint32_t row, uint32_t column) {
    const auto value = static_cast<float>(values.at(entries.size()));
    if (!std::isfinite(value))
      throw InputError("data.npy: element {} is not a number that fp32 holds", entries.size());
    entries.push_back({row, column, value});
  };
  const StoredArray& outer = array(format == "coo" ? "row" : "indptr");
  const StoredArray& inner = array(format == "coo" ? "col" : "indices");
  if (format == "coo") {
    while (entries.size() < values.count())
      add(outer.whole(entries.size(), 0, rows - 1), inner.whole(entries.size(), 0, cols - 1));
    return from_entries(rows, cols, std::move(entries));
  }
  const bool by_rows = format == "csr";
  outer.whole(0, 0, 0);
  for (uint32_t line = 0; line < (by_rows ? rows : cols); ++line) {
    for (const uint32_t end = outer.whole(line + 1, entries.size(), values.count()); entries.size() < end;) {
      const uint32_t other = inner.whole(entries.size(), 0, (by_rows ? cols : rows) - 1);
      by_rows ? add(line, other) : add(other, line);
    }
  }
  return from_entries(rows, cols, std::move(entries));
}

}  // namespace memwarp
