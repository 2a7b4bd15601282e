#include "validation/measured_table.hpp"

#include <cmath>

#include "common/error.hpp"

namespace memwarp {

MeasuredTable::MeasuredTable(std::string_view text, std::string file, const std::string& key)
    : file_(std::move(file)) {
  const std::string table = table_with(text, key);
  if (table.empty()) throw InputError("{}: no line is a header with the column '{}'", file_, key);
  rows_ = parse_csv(table, file_);
  for (const CsvRow& row : rows()) {
    if (row.cells.size() > columns().size())
      throw InputError("{}: the row has more cells than the header", place(row));
    if (row.cells.front().starts_with('#'))
      throw InputError("{}: '{}' is a spreadsheet's error, in place of a value", place(row),
                       row.cells.front());
    for (const std::string& cell : row.cells) numbers_.observe(cell);
  }
  // Where commas separate cells they are no decimal marks. `measure` writes such tables.
  if (find_separator(table) == ',') numbers_.suppose_decimal_point();
}

std::string MeasuredTable::place(const CsvRow& row) const { return fmt::format("{}:{}", file_, row.line); }

bool MeasuredTable::has(const CsvRow& row, const std::string& column) const {
  const auto index = find_column(rows_.front(), column);
  return index && *index < row.cells.size() && !row.cells[*index].empty();
}

std::string MeasuredTable::text(const CsvRow& row, const std::string& column) const {
  const auto index = find_column(rows_.front(), column);
  if (!index) throw InputError("{}: there is no column '{}'", place(rows_.front()), column);
  if (!has(row, column)) throw InputError("{}: {} is missing", place(row), column);
  return row.cells[*index];
}

double MeasuredTable::number(const CsvRow& row, const NumberColumn& column) const {
  const std::string cell = text(row, column.name);
  if (numbers_.is_ambiguous(cell))
    throw InputError("{}: {} is '{}', {}", place(row), column.name, cell, NumberReader::kAmbiguous);
  const auto value = numbers_.read(cell);
  if (!value || *value < column.minimum || *value > column.maximum ||
      (column.is_whole && *value != std::floor(*value))) {
    throw InputError("{}: {} is '{}', but must be a {}number from {:g} to {:g}", place(row), column.name,
                     cell, column.is_whole ? "whole " : "", column.minimum, column.maximum);
  }
  return *value;
}

}  // namespace memwarp
