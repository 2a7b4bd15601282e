#include <fmt/core.h>
#include <map>
#include <set>

#include "apps/report/reports.hpp"
#include "apps/report/utf8.hpp"
#include "common/csv.hpp"
#include "sim/analysis/metrics.hpp"

namespace memwarp {

namespace {

std::string cell(std::optional<double> value) { return value ? fmt::format("{}", *value) : ""; }

std::vector<std::string> fixed_cells(const RunResult& run, const LaunchResult* launch) {
  std::vector<std::string> row{run.gpu,   run.workload,
                               run.label, run.warm ? "warm" : "cold",
                               run.check, run.weight_bytes ? std::to_string(*run.weight_bytes) : ""};
  if (launch != nullptr) {
    row.insert(row.end(),
               {launch->kernel, cell(launch->time_us), launch->skipped_blocks != 0 ? "true" : "false",
                launch->bound.kind, cell(launch->energy.total())});
  } else {
    row.insert(row.end(), {"", run.error.empty() ? cell(run.time_us) : "", "", "",
                           run.error.empty() ? cell(run.energy_j) : ""});
  }
  row.push_back(run.error);
  return row;
}

std::vector<std::string> range_cells(const RunResult& run, const LaunchResult* launch) {
  if (!run.time_range) return {"", "", ""};
  const auto interval = launch != nullptr ? run.interval_of(*launch) : run.time_range->whole;
  return {interval ? cell(interval->low_us) : "", interval ? cell(interval->high_us) : "",
          run.time_range->basis};
}

std::vector<std::string> parameter_names(const std::vector<RunResult>& runs) {
  std::vector<std::string> keys;
  for (const RunResult& run : runs) {
    for (const auto& item : run.parameters.items()) {
      if (std::ranges::count(keys, item.key()) == 0) keys.push_back(item.key());
    }
  }
  return keys;
}

/// What a real GPU gave, by column: for the whole run, and from a profile for the launch.
std::map<std::string, std::string> measured_cells(const RunResult& run, const LaunchResult* launch) {
  std::map<std::string, std::string> cells;
  if (const auto& hardware = run.hardware)
    cells = {{"hardware.device", hardware->device},
             {"hardware.check", hardware->check},
             {"hardware.time_us", cell(hardware->time_us)}};
  if (launch == nullptr) return cells;
  for (const auto& [metric, value] : launch->measured)
    cells[fmt::format("measured.{}", metric)] = cell(value);
  return cells;
}

std::set<std::string> measured_columns(const std::vector<RunResult>& runs) {
  std::set<std::string> names;
  for (const RunResult& run : runs) {
    for (const LaunchResult& launch : run.launches) {
      for (const auto& [name, value] : measured_cells(run, &launch)) names.insert(name);
    }
  }
  return names;
}

}  // namespace

std::string csv_report(const std::vector<RunResult>& runs) {
  const std::vector<std::string> keys = parameter_names(runs);
  const std::vector<std::string> figures = figure_names(runs);
  std::vector<std::string> fixed{"gpu",    "workload", "case",    "cache", "check",    "weight_bytes",
                                 "kernel", "time_us",  "sampled", "bound", "energy_j", "error"};
  fixed.insert(fixed.end(), figures.begin(), figures.end());
  std::vector<std::string> header = fixed;
  for (const std::string& key : keys)
    header.push_back(std::ranges::count(fixed, key) == 0 ? key : "parameter." + key);
  for (const Metric& metric : all_metrics()) header.push_back(metric.name);
  const size_t metrics_end = header.size();
  header.insert(header.end(), {"time_range.low_us", "time_range.high_us", "time_range.basis"});
  const std::set<std::string> measured = measured_columns(runs);
  header.insert(header.end(), measured.begin(), measured.end());

  std::string text = csv_line(header);
  for (const RunResult& run : runs) {
    // A run with no launches still has a row.
    for (size_t index = 0; index < std::max<size_t>(run.launches.size(), 1); ++index) {
      const LaunchResult* launch = run.launches.empty() ? nullptr : &run.launches[index];
      std::vector<std::string> row = fixed_cells(run, launch);
      for (const std::string& name : figures) row.push_back(cell(run.figure(name)));
      for (const std::string& key : keys)
        row.push_back(run.parameters.contains(key) ? plain_text(run.parameters[key]) : "");
      if (launch != nullptr)
        std::ranges::transform(launch->metrics, std::back_inserter(row),
                               [](const auto& metric) { return cell(metric.second); });
      row.resize(metrics_end);
      std::ranges::move(range_cells(run, launch), std::back_inserter(row));
      std::map<std::string, std::string> cells = measured_cells(run, launch);
      for (const std::string& name : measured) row.push_back(cells[name]);
      text += csv_line(row);
    }
  }
  return valid_utf8(std::move(text));
}

}  // namespace memwarp
