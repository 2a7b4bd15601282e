#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/csv.hpp"
#include "common/number_reader.hpp"

namespace memwarp {

constexpr uint64_t kMaxTableBytes = 1 << 24;

struct NumberColumn {
  std::string name;
  double minimum;
  double maximum;
  bool is_whole = false;
};

/// A CSV table of measurements. Its errors name the file and the line.
class MeasuredTable {
 public:
  /// The header is the first line that has the column `key`.
  MeasuredTable(std::string_view text, std::string file, const std::string& key);

  const std::vector<std::string>& columns() const { return rows_.front().cells; }
  std::span<const CsvRow> rows() const { return std::span(rows_).subspan(1); }
  /// "FILE:LINE"
  std::string place(const CsvRow& row) const;
  bool has(const CsvRow& row, const std::string& column) const;
  std::string text(const CsvRow& row, const std::string& column) const;
  double number(const CsvRow& row, const NumberColumn& column) const;

 private:
  std::string file_;
  std::vector<CsvRow> rows_;
  NumberReader numbers_;
};

}  // namespace memwarp
