#include "validation/measurements.hpp"

#include <algorithm>

#include "common/csv.hpp"
#include "common/error.hpp"

namespace memwarp {
namespace {

std::string kernel_of_row(const Probe& probe, const MeasuredTable& table, const CsvRow& row) {
  std::string name = lower_case(table.text(row, "kernel"));
  if (std::ranges::count(probe.kernels, name) == 0)
    throw InputError("{}: kernel is '{}', but must be one of {}", table.place(row), name,
                     join(probe.kernels));
  return name;
}

void read_probe_table(const Probe& probe, std::string_view text, const std::string& file,
                      std::vector<Measurement>& measurements) {
  const MeasuredTable table(text, file, "gpu");
  for (const CsvRow& row : table.rows()) {
    Measurement measurement{&probe, lower_case(table.text(row, "gpu"))};
    if (!probe.kernels.empty()) measurement.inputs.kernel = kernel_of_row(probe, table, row);
    for (const Probe::Column& column : probe.inputs)
      measurement.inputs.numbers[column.name] = table.number(row, column);
    for (const std::string& output : probe.outputs)
      measurement.values.push_back(table.number(row, {output, 1e-9, 1e12}));
    measurements.push_back(std::move(measurement));
  }
}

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
      read_probe_table(probe, *text, file, measurements);
  }
  return measurements;
}

std::vector<Measurement> load_measurements(const fs::path& folder) {
  std::vector<Measurement> measurements;
  for (const Probe& probe : all_probes()) {
    const fs::path path = folder / (probe.name + ".csv");
    std::error_code ignored;
    if (fs::exists(path, ignored))
      read_probe_table(probe, read_text_file(path, kMaxTableBytes), path, measurements);
  }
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
