#include "validation/measurements.hpp"

#include <algorithm>
#include <cmath>

#include "common/csv.hpp"
#include "common/error.hpp"
#include "common/number_reader.hpp"

namespace memwarp {
namespace {

class TableReader {
 public:
  TableReader(const Probe& probe, std::string_view text, std::string file)
      : probe_(&probe), file_(std::move(file)) {
    const std::string table = table_with(text, "gpu");
    if (table.empty()) throw InputError("{}: no line is a header with the column 'gpu'", file_);
    rows_ = parse_csv(table, file_);
    for (const CsvRow& row : rows_) {
      for (const std::string& number : row.cells) numbers_.observe(number);
    }
    // Where commas separate cells they are no decimal marks. format_table() writes such tables.
    if (find_separator(table) == ',') numbers_.suppose_decimal_point();
  }

  void read_into(std::vector<Measurement>& measurements) const {
    for (const CsvRow& row : std::span(rows_).subspan(1)) {
      if (row.cells.size() > rows_.front().cells.size())
        throw InputError("{}:{}: the row has more cells than the header", file_, row.line);
      if (row.cells.front().starts_with('#'))
        throw InputError("{}:{}: '{}' is a spreadsheet's error, in place of a value", file_, row.line,
                         row.cells.front());
      Measurement measurement{probe_, lower_case(cell(row, "gpu"))};
      if (!probe_->kernels.empty()) measurement.inputs.kernel = kernel(row);
      for (const Probe::Column& column : probe_->inputs)
        measurement.inputs.numbers[column.name] = number(row, column);
      for (const std::string& output : probe_->outputs)
        measurement.values.push_back(number(row, {output, 1e-9, 1e12}));
      measurements.push_back(std::move(measurement));
    }
  }

 private:
  std::string cell(const CsvRow& row, const std::string& name) const {
    const auto column = find_column(rows_.front(), name);
    if (!column) throw InputError("{}:{}: there is no column '{}'", file_, rows_.front().line, name);
    if (*column >= row.cells.size() || row.cells[*column].empty())
      throw InputError("{}:{}: {} is missing", file_, row.line, name);
    return row.cells[*column];
  }

  std::string kernel(const CsvRow& row) const {
    std::string name = lower_case(cell(row, "kernel"));
    if (std::ranges::count(probe_->kernels, name) == 0)
      throw InputError("{}:{}: kernel is '{}', but must be one of {}", file_, row.line, name,
                       join(probe_->kernels));
    return name;
  }

  double number(const CsvRow& row, const Probe::Column& column) const {
    const std::string text = cell(row, column.name);
    if (numbers_.is_ambiguous(text))
      throw InputError("{}:{}: {} is '{}', {}", file_, row.line, column.name, text, NumberReader::kAmbiguous);
    const auto value = numbers_.read(text);
    if (!value || *value < column.minimum || *value > column.maximum ||
        (column.is_whole && *value != std::floor(*value))) {
      throw InputError("{}:{}: {} is '{}', but must be a {}number from {:g} to {:g}", file_, row.line,
                       column.name, text, column.is_whole ? "whole " : "", column.minimum, column.maximum);
    }
    return *value;
  }

  const Probe* probe_;
  std::string file_;
  std::vector<CsvRow> rows_;
  NumberReader numbers_;
};

}  // namespace

std::string Measurement::describe() const {
  std::string text = inputs.kernel;
  for (const Probe::Column& column : probe->inputs)
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", column.name, inputs.numbers.at(column.name));
  return text;
}

std::vector<Measurement> builtin_measurements() {
  std::vector<Measurement> measurements;
  for (const Probe& probe : all_probes()) {
    const std::string file = fmt::format("points/{}.csv", probe.name);
    if (const auto text = find_embedded(embedded_validation_files(), file))
      TableReader(probe, *text, file).read_into(measurements);
  }
  return measurements;
}

std::vector<Measurement> load_measurements(const fs::path& folder) {
  std::vector<Measurement> measurements;
  std::vector<std::string> names;
  for (const Probe& probe : all_probes()) {
    const fs::path path = folder / names.emplace_back(probe.name + ".csv");
    std::error_code ignored;
    if (fs::exists(path, ignored))
      TableReader(probe, read_text_file(path, kMaxTableBytes), path).read_into(measurements);
  }
  if (measurements.empty())
    throw InputError("{}: no measurements found. Expected a folder with some of {}", folder.string(),
                     join(names));
  return measurements;
}

std::string format_table(const Probe& probe, const std::vector<Measurement>& rows) {
  std::vector<std::string> cells{"gpu"};
  if (!probe.kernels.empty()) cells.emplace_back("kernel");
  for (const Probe::Column& column : probe.inputs) cells.push_back(column.name);
  cells.insert(cells.end(), probe.outputs.begin(), probe.outputs.end());
  std::string text = csv_line(cells);
  for (const Measurement& row : rows) {
    if (row.probe != &probe) continue;
    cells = {row.gpu};
    if (!probe.kernels.empty()) cells.push_back(row.inputs.kernel);
    for (const Probe::Column& column : probe.inputs)
      cells.push_back(fmt::format("{}", row.inputs.numbers.at(column.name)));
    for (const double value : row.values) cells.push_back(fmt::format("{:.6g}", value));
    text += csv_line(cells);
  }
  return text;
}

}  // namespace memwarp
