#include "validation/suite/cases.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "common/error.hpp"
#include "validation/measured_table.hpp"
#include "validation/probes/probe.hpp"

namespace memwarp {
namespace {

/// Nothing if there is no table of that name.
using TableOpener = std::function<std::optional<MeasuredTable>(const std::string& name)>;

constexpr double kLongestUs = 1e9;

std::string gpu_of_row(const MeasuredTable& table, const CsvRow& row) {
  return table.has(row, "gpu") ? lower_case(table.text(row, "gpu")) : "";
}

/// The tables beside times.csv need no gpu column if it has but one GPU.
SuiteCase& case_of_row(const MeasuredTable& table, const CsvRow& row, std::vector<SuiteCase>& cases) {
  const std::string id = table.text(row, "id");
  const std::string gpu = gpu_of_row(table, row);
  const auto fits = [&](const SuiteCase& one) { return one.id == id && (gpu.empty() || one.gpu == gpu); };
  const auto count = std::ranges::count_if(cases, fits);
  if (count != 1)
    throw InputError("{}: times.csv has {} with the id '{}'", table.place(row),
                     count == 0 ? "no row" : "several rows", id);
  return *std::ranges::find_if(cases, fits);
}

void read_counters(const MeasuredTable& table, std::vector<SuiteCase>& cases) {
  for (const CsvRow& row : table.rows()) {
    std::vector<ProfiledLaunch>& launches = case_of_row(table, row, cases).launches;
    if (table.number(row, {"launch", 0, 1e9, true}) != static_cast<double>(launches.size()))
      throw InputError("{}: launch must be {}, for a case's launches are counted from 0", table.place(row),
                       launches.size());
    ProfiledLaunch& launch = launches.emplace_back();
    for (const std::string& column : table.columns()) {
      if (column.find("__") != std::string::npos && table.has(row, column))
        launch.metrics[column] = table.number(row, {column, 0, 1e18});
    }
  }
}

std::vector<SuiteCase> read_cases(const TableOpener& open) {
  std::vector<SuiteCase> cases;
  const auto times = open("times.csv");
  if (!times) return cases;
  std::set<std::pair<std::string, std::string>> known;
  for (const CsvRow& row : times->rows()) {
    SuiteCase& one = cases.emplace_back();
    one.gpu = gpu_of_row(*times, row);
    one.id = times->text(row, "id");
    one.suite = times->text(row, "suite");
    one.family = times->text(row, "family");
    one.arguments = times->text(row, "arguments");
    one.place = times->place(row);
    one.cold_us = times->number(row, {"cold_us", 1e-3, kLongestUs});
    one.warm_us = times->number(row, {"warm_us", 1e-3, kLongestUs});
    if (!known.emplace(one.gpu, one.id).second)
      throw InputError("{}: the id '{}' is given twice", one.place, one.id);
  }
  if (const auto counters = open("counters.csv")) read_counters(*counters, cases);
  if (const auto energy = open("energy.csv")) {
    for (const CsvRow& row : energy->rows())
      case_of_row(*energy, row, cases).power = {energy->number(row, {"board_watts", 1e-3, 1e6}),
                                                energy->number(row, {"us", 1e-3, kLongestUs})};
  }
  return cases;
}

void keep_named(std::vector<SuiteCase>& cases, std::string SuiteCase::* field,
                const std::vector<std::string>& wanted, const char* noun) {
  if (wanted.empty()) return;
  std::vector<std::string> known;
  known.reserve(cases.size());
  for (const SuiteCase& one : cases) known.push_back(one.*field);
  for (const std::string& name : wanted) {
    if (std::ranges::count(known, name) == 0)
      throw InputError("none of the chosen cases has the {} '{}'{}", noun, name, suggest(name, known));
  }
  std::erase_if(cases, [&](const SuiteCase& one) { return std::ranges::count(wanted, one.*field) == 0; });
}

}  // namespace

std::vector<SuiteCase> builtin_cases() {
  const std::string gpu = "h100";
  std::vector<SuiteCase> cases = read_cases([&](const std::string& name) {
    const std::string file = fmt::format("suite/{}/{}", gpu, name);
    return MeasuredTable(*find_embedded(embedded_validation_files(), file), "validation/" + file, "id");
  });
  for (SuiteCase& one : cases) one.gpu = gpu;
  return cases;
}

std::vector<SuiteCase> load_cases(const fs::path& folder) {
  std::vector<SuiteCase> cases = read_cases([&](const std::string& name) -> std::optional<MeasuredTable> {
    std::error_code ignored;
    if (!fs::exists(folder / name, ignored)) return std::nullopt;
    return MeasuredTable(read_text_file(folder / name, kMaxTableBytes), folder / name, "id");
  });
  for (SuiteCase& one : cases) one.own_kernels = folder / "kernels";
  return cases;
}

std::vector<SuiteCase> choose_cases(std::vector<SuiteCase> cases, const CaseChoice& choice) {
  keep_named(cases, &SuiteCase::suite, choice.suites, "suite");
  keep_named(cases, &SuiteCase::family, choice.families, "family");
  keep_named(cases, &SuiteCase::id, choice.ids, "id");
  if (choice.quick) {
    const auto quick = split(*find_embedded(embedded_validation_files(), "suite/quick.txt"), '\n');
    std::erase_if(cases, [&](const SuiteCase& one) { return std::ranges::count(quick, one.id) == 0; });
  }
  return cases;
}

std::string format_times(const std::vector<SuiteCase>& cases) {
  std::string text = csv_line({"gpu", "id", "suite", "family", "cold_us", "warm_us", "arguments"});
  for (const SuiteCase& one : cases)
    text += csv_line({one.gpu, one.id, one.suite, one.family, fmt::format("{:.3f}", one.cold_us),
                      fmt::format("{:.3f}", one.warm_us), one.arguments});
  return text;
}

std::string format_counters(const std::vector<SuiteCase>& cases) {
  std::set<std::string> metrics;
  for (const SuiteCase& one : cases) {
    for (const ProfiledLaunch& launch : one.launches) {
      for (const auto& [name, value] : launch.metrics) metrics.insert(name);
    }
  }
  std::vector<std::string> cells{"id", "launch"};
  cells.insert(cells.end(), metrics.begin(), metrics.end());
  std::string text = csv_line(cells);
  for (const SuiteCase& one : cases) {
    for (size_t index = 0; index < one.launches.size(); ++index) {
      const auto& values = one.launches[index].metrics;
      if (values.empty()) continue;
      cells = {one.id, std::to_string(index)};
      for (const std::string& name : metrics)
        cells.push_back(values.contains(name) ? fmt::format("{}", values.at(name)) : "");
      text += csv_line(cells);
    }
  }
  return text;
}

}  // namespace memwarp
