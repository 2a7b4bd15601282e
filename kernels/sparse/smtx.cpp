#include <algorithm>

#include "common/error.hpp"
#include "common/line_reader.hpp"
#include "common/text.hpp"
#include "kernels/sparse/matrix_files.hpp"

namespace memwarp {
namespace {

/// A line has a number for every entry of the matrix, so the file is read by numbers and not by lines.
class WholeNumbers {
 public:
  WholeNumbers(std::string name, ByteSource source) : name_(std::move(name)), text_(std::move(source)) {}

  [[noreturn]] void fail(std::string_view cause) const { throw InputError("{}:{}: {}", name_, line_, cause); }

  uint64_t next(uint64_t minimum, uint64_t maximum, std::string_view what) {
    const std::string word = next_word();
    if (word.empty()) fail(fmt::format("the file ends where {} should be", what));
    const uint64_t value = parse_unsigned(word).value_or(UINT64_MAX);
    if (value < minimum || value > maximum)
      fail(fmt::format("{} is '{}', but must be a whole number from {} to {}", what, word,
                       with_commas(minimum), with_commas(maximum)));
    return value;
  }

  std::string next_word() {
    constexpr size_t kLongestWord = 24;
    std::string word;
    for (; word.size() < kLongestWord && (!left_.empty() || refill()); left_.remove_prefix(1)) {
      const bool separates = std::string_view(" \t\r\n,;").find(left_.front()) != std::string_view::npos;
      if (separates && !word.empty()) break;
      if (!separates) word.push_back(left_.front());
      line_ += left_.front() == '\n' ? 1 : 0;
    }
    return word;
  }

 private:
  bool refill() {
    try {
      left_ = text_.next();
    } catch (const InputError& error) {
      fail(error.what());
    }
    return !left_.empty();
  }

  std::string name_;
  TextPieces text_;
  std::string_view left_;
  uint64_t line_ = 1;
};

}  // namespace

SparseMatrix read_smtx(const std::string& name, const ByteSource& source) {
  WholeNumbers numbers(name, source);
  const uint64_t rows = numbers.next(1, SparseMatrix::kMaxSide, "the count of rows");
  const uint64_t cols = numbers.next(1, SparseMatrix::kMaxSide, "the count of columns");
  const uint64_t count =
      numbers.next(0, std::min(SparseMatrix::kMaxEntries, rows * cols), "the count of entries");
  std::vector<uint32_t> starts{static_cast<uint32_t>(numbers.next(0, 0, "the first row's start"))};
  while (starts.size() <= rows)
    starts.push_back(numbers.next(starts.size() == rows ? count : starts.back(), count, "a row's start"));
  std::vector<MatrixEntry> entries;
  for (uint32_t row = 0; row < rows; ++row) {
    while (entries.size() < starts[row + 1])
      entries.push_back({row, static_cast<uint32_t>(numbers.next(0, cols - 1, "a column")), 1});
  }
  if (!numbers.next_word().empty())
    numbers.fail(fmt::format("there are more entries than the {} that the header gives", count));
  return from_entries(rows, cols, std::move(entries));
}

}  // namespace memwarp
