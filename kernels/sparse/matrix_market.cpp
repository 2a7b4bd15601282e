#include <algorithm>
#include <cmath>

#include "common/error.hpp"
#include "common/line_reader.hpp"
#include "common/text.hpp"
#include "kernels/sparse/matrix_files.hpp"

namespace memwarp {
namespace {

class Parser {
 public:
  Parser(const std::string& name, ByteSource source) : lines_(name, std::move(source)) {}

  SparseMatrix parse() {
    read_banner();
    const uint64_t count = read_sizes();
    MatrixEntry next_of_array{mirror_ < 0 ? 1U : 0U, 0, 0};
    for (uint64_t index = 0; index < count; ++index) {
      if (!next_fields()) lines_.fail(fmt::format("the file ends after {} of its {} entries", index, count));
      is_array_ ? read_array_entry(next_of_array) : read_coordinate_entry();
    }
    if (next_fields())
      lines_.fail(fmt::format("there are more entries than the {} that the header gives", count));
    return from_entries(rows_, cols_, std::move(entries_));
  }

 private:
  void split_fields(std::string_view line) {
    constexpr std::string_view kSeparators = " \t,;\f\v";
    has_comma_ = line.find(',') != std::string_view::npos;
    fields_.clear();
    for (size_t start = 0; (start = line.find_first_not_of(kSeparators, start)) != std::string_view::npos;) {
      fields_.push_back(line.substr(start, line.find_first_of(kSeparators, start) - start));
      start += fields_.back().size();
    }
  }

  bool next_fields() {
    while (const auto line = lines_.next()) {
      split_fields(line->substr(0, line->find('%')));
      if (!fields_.empty()) return true;
    }
    return false;
  }

  void read_banner() {
    std::optional<std::string_view> line;
    while ((line = lines_.next()) && trim(*line).empty()) {
    }
    const std::string banner = lower_case(line.value_or(""));
    split_fields(banner);
    if (fields_.size() < 4 || !fields_[0].ends_with("%matrixmarket") || fields_[1] != "matrix")
      lines_.fail(
          "this is not a Matrix Market file, which starts like '%%MatrixMarket matrix coordinate real "
          "general'");
    const auto choose = [&](size_t index, const std::vector<std::string>& words) {
      std::string word(index < fields_.size() ? fields_[index] : words.front());
      if (std::ranges::count(words, word) == 0)
        lines_.fail(fmt::format("'{}' is not among {}", word, join(words)));
      return word;
    };
    is_array_ = choose(2, {"coordinate", "array"}) == "array";
    is_pattern_ =
        choose(3, {"real", "double", "integer", "unsigned-integer", "pattern"}) == "pattern" && !is_array_;
    const std::string symmetry = choose(4, {"general", "symmetric", "hermitian", "skew-symmetric"});
    if (symmetry != "general") mirror_ = symmetry == "skew-symmetric" ? -1 : 1;
  }

  void expect_fields(size_t count, std::string_view what) const {
    if (fields_.size() != count)
      lines_.fail(fmt::format("expected {}{}", what,
                              has_comma_ ? ". A comma ends a number: write decimals with a point" : ""));
  }

  uint64_t whole(size_t field, uint64_t minimum, uint64_t maximum, std::string_view what) const {
    const double value = parse_number(fields_[field]).value_or(-1);
    if (value != std::floor(value) || value < static_cast<double>(minimum) ||
        value > static_cast<double>(maximum))
      lines_.fail(fmt::format("{} is '{:.40}', but must be a whole number from {} to {}", what,
                              fields_[field], minimum, with_commas(maximum)));
    return static_cast<uint64_t>(value);
  }

  float real(size_t field) const {
    std::string text(fields_[field]);
    // Fortran writes the exponent of a double with a D.
    for (char& letter : text) letter = letter == 'D' || letter == 'd' ? 'e' : letter;
    const auto value = static_cast<float>(parse_number(text).value_or(NAN));
    if (!std::isfinite(value))
      lines_.fail(fmt::format("'{:.40}' is not a number that fp32 holds", fields_[field]));
    return value;
  }

  /// Returns how many entries follow.
  uint64_t read_sizes() {
    if (!next_fields()) lines_.fail("the file ends before its sizes");
    expect_fields(is_array_ ? 2 : 3,
                  is_array_ ? "the counts of rows and columns" : "the counts of rows, columns and entries");
    rows_ = whole(0, 1, SparseMatrix::kMaxSide, "the count of rows");
    cols_ = whole(1, 1, SparseMatrix::kMaxSide, "the count of columns");
    if (mirror_ != 0 && rows_ != cols_) lines_.fail("a symmetric matrix must be square");
    if (!is_array_) return whole(2, 0, SparseMatrix::kMaxEntries, "the count of entries");
    if (rows_ * cols_ > SparseMatrix::kMaxEntries)
      lines_.fail(
          fmt::format("an array may have {} entries at most", with_commas(SparseMatrix::kMaxEntries)));
    return mirror_ == 0 ? rows_ * cols_ : rows_ * (rows_ - 1) / 2 + (mirror_ > 0 ? rows_ : 0);
  }

  void add(const MatrixEntry& entry) {
    entries_.push_back(entry);
    if (mirror_ != 0 && entry.row != entry.column)
      entries_.push_back({entry.column, entry.row, mirror_ * entry.value});
  }

  void read_coordinate_entry() {
    expect_fields(is_pattern_ ? 2 : 3, is_pattern_ ? "a row and a column" : "a row, a column and a value");
    add({static_cast<uint32_t>(whole(0, 1, rows_, "the row") - 1),
         static_cast<uint32_t>(whole(1, 1, cols_, "the column") - 1), is_pattern_ ? 1 : real(2)});
  }

  /// Column by column, and from the diagonal down if the matrix is symmetric.
  void read_array_entry(MatrixEntry& next) {
    expect_fields(1, "one value");
    next.value = real(0);
    if (next.value != 0) add(next);
    if (++next.row < rows_) return;
    ++next.column;
    next.row = mirror_ == 0 ? 0 : next.column + (mirror_ < 0 ? 1 : 0);
  }

  LineReader lines_;
  std::vector<std::string_view> fields_;
  bool has_comma_ = false;
  bool is_array_ = false;
  bool is_pattern_ = false;
  float mirror_ = 0;  ///< What an entry is multiplied by across the diagonal.
  uint64_t rows_ = 0;
  uint64_t cols_ = 0;
  std::vector<MatrixEntry> entries_;
};

}  // namespace

SparseMatrix read_matrix_market(const std::string& name, ByteSource source) {
  return Parser(name, std::move(source)).parse();
}

}  // namespace memwarp
