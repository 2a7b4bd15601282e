#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "apps/report/reports.hpp"
#include "apps/report/table.hpp"
#include "common/text.hpp"
#include "sim/study/speedups.hpp"

namespace memwarp {
namespace {

using Json = nlohmann::ordered_json;

/// A field of the run's finding `comparison`, or null.
Json compared(const RunResult& run, const char* field) {
  return run.findings.value("comparison", Json::object()).value(field, Json());
}

bool has_stand_in(const RunResult& run) { return !compared(run, "baseline_stands_in").is_null(); }

bool ties_baseline(const RunResult& run) { return compared(run, "tie") == true; }

bool owes_writes(const RunResult& run) {
  const Json speedup = compared(run, "speedup");
  return !speedup.is_null() &&
         std::abs(compared(run, "speedup_if_written").get<double>() / speedup.get<double>() - 1) >
             kNoiseShare;
}

std::string speedup_cell(const RunResult& run, const char* field) {
  const Json speedup = compared(run, field);
  return speedup.is_null() ? "-"
                           : fmt::format("{}{:.2f}x", has_stand_in(run) ? "*" : "", speedup.get<double>());
}

struct SweepColumn {
  std::string title;
  char alignment;
  std::function<std::string(const RunResult&)> cell;
  bool is_shown = true;
};

std::vector<SweepColumn> sweep_columns(const Results& results) {
  const std::vector<RunResult>& runs = results.runs;
  // A stream leaves a little of its output in any L2, so the column is shown where it could matter.
  const bool is_dirty = std::ranges::any_of(
      runs, [](const RunResult& run) { return run.dirty_bytes_left() > kNoiseShare * run.dram_bytes(); });
  std::vector<SweepColumn> columns{
      {"work", 'r',
       [](const RunResult& run) {
         return compared(run, "work").is_null() ? "-" : compared(run, "work").dump();
       },
       !works_text(runs).empty()},
      {"footprint", 'r', [](const RunResult& run) { return format_bytes(run.footprint_bytes()); }},
      {"saving", 'r',
       [](const RunResult& run) {
         const Json saving = compared(run, "saving");
         return saving.is_null() ? "-" : fmt::format("{}%", std::lround(100 * saving.get<double>()));
       }},
      {"DRAM bytes", 'r', [](const RunResult& run) { return format_bytes(run.dram_bytes()); }},
      {"left dirty", 'r', [](const RunResult& run) { return format_bytes(run.dirty_bytes_left()); },
       is_dirty},
      {"time", 'r',
       [](const RunResult& run) { return (is_sampled(run) ? "~" : "") + format_time(run.time_us); }},
      {"range", 'r', range_cell},
      {"speed-up", 'r',
       [](const RunResult& run) { return (ties_baseline(run) ? "=" : "") + speedup_cell(run, "speedup"); }},
      {"if written", 'r', [](const RunResult& run) { return speedup_cell(run, "speedup_if_written"); },
       std::ranges::any_of(runs, owes_writes)},
      {"energy", 'r', [](const RunResult& run) { return format_energy(run.energy_j); }},
      {"bound", 'l',
       [](const RunResult& run) {
         const auto longest = std::ranges::max_element(run.launches, {}, &LaunchResult::time_us);
         return longest == run.launches.end() ? "" : longest->bound.kind;
       }},
      {"check", 'l', verdict}};
  std::erase_if(columns, [](const SweepColumn& column) { return !column.is_shown; });
  for (const std::string& name : figure_names(runs)) {
    columns.push_back({name == "bits_per_weight"  ? "bits"
                       : name == "relative_error" ? "error"
                                                  : name,
                       'r', [name](const RunResult& run) {
                         return run.figure(name) ? format_figure(name, *run.figure(name)) : "-";
                       }});
  }
  return columns;
}

std::string first_few(std::vector<std::string> names, size_t most, std::string_view separator) {
  if (names.size() > most) {
    names[most - 1] = fmt::format("and {} more", names.size() - most + 1);
    names.resize(most);
  }
  return join(names, separator);
}

/// A line for each GPU and work whose fastest points tie.
std::string fastest_ties(const Results& results) {
  constexpr size_t kMostNamed = 8;
  const size_t cases = results.header.at("sweep").at("cases").size();
  std::map<std::pair<size_t, size_t>, std::vector<const RunResult*>> ties;
  for (const RunResult& run : results.runs) {
    if (compared(run, "tie_for_fastest") == true)
      ties[{run.point.value_or(0) / cases, compared(run, "work").get<size_t>()}].push_back(&run);
  }
  std::string text;
  for (const auto& [group, tied] : ties) {
    std::vector<std::string> names;
    for (const RunResult* run : tied) names.push_back(point_name(*run, results.header));
    text += wrap(
        fmt::format("A tie for the fastest on {}, {}: {}", tied.front()->gpu,
                    tie_text(*tied.front(), *tied.back()), first_few(std::move(names), kMostNamed, "; ")),
        0);
  }
  return text;
}

std::string footnotes(const Results& results) {
  std::string text;
  if (std::ranges::any_of(results.runs, is_sampled))
    text += "~ extrapolated from a steady state; --exact times every block\n";
  if (const auto tied = std::ranges::find_if(results.runs, ties_baseline); tied != results.runs.end())
    text += fmt::format("= a tie with the baseline: {}\n", tie_text(*tied, *tied));
  if (std::ranges::any_of(results.runs, has_stand_in))
    text +=
        "* this and the saving are against the GPU's first result: the baseline failed, or is in another "
        "shard\n";
  if (std::ranges::any_of(results.runs, owes_writes))
    text +=
        "left dirty: written to L2 and not yet to DRAM, so in neither the bytes nor the time\n"
        "if written: the speed-up once that is written too, at DRAM's peak rate\n";
  text += range_origins_text(results.runs) + works_text(results.runs) + fastest_ties(results);
  return text.empty() ? text : "\n" + text;
}

std::string notes_on(const RunResult& run, const std::vector<std::string>& names) {
  const std::string text = compression_comparison_text(run) + advice_text(run) + hazards_text(run);
  return text.empty() ? text : fmt::format("\n{}\n{}", join(names), text);
}

}  // namespace

std::string works_text(const std::vector<RunResult>& runs) {
  constexpr size_t kMostListed = 8;
  std::map<size_t, std::string> differences;
  for (const RunResult& run : runs) {
    if (const Json how = compared(run, "work_differs"); how.is_string())
      differences.emplace(compared(run, "work").get<size_t>(), how.get<std::string>());
  }
  if (differences.empty()) return "";
  std::string text =
      "The points did different work, so each is compared only with its like. --same-work compares them "
      "all.\n";
  for (const auto& [work, how] : differences) {
    if (work > kMostListed) return text + fmt::format("  and {} more\n", differences.size() + 2 - work);
    text += fmt::format("  work {} against work 1: {}\n", work, how);
  }
  return text;
}

std::string errors_text(const Results& results) {
  constexpr size_t kMostNamed = 4;
  std::map<std::string, std::vector<std::string>> points;
  for (const RunResult& run : results.runs) {
    if (!run.error.empty())
      points[run.error].push_back(fmt::format("{} on {}", point_name(run, results.header), run.gpu));
  }
  std::string text;
  for (const auto& [error, names] : points)
    text += fmt::format("\n{} did not run:\n  {}\n", first_few(names, kMostNamed, ", "), trim(error));
  return text;
}

std::string comparison_report(const Results& results) {
  const Json& sweep = results.header.at("sweep");
  const std::vector<RunResult>& runs = results.runs;
  if (runs.empty()) return "This shard has no points.\n";
  const bool has_labels = !runs.front().label.empty();
  std::vector<std::string> header{"gpu"};
  if (has_labels) header.emplace_back("case");
  for (const Json& key : sweep.at("keys")) header.push_back(key);
  std::string alignment(header.size(), 'l');
  const std::vector<SweepColumn> columns = sweep_columns(results);
  for (const SweepColumn& column : columns) {
    header.push_back(column.title);
    alignment += column.alignment;
  }
  Table table(alignment);
  table.add(header);

  const size_t cases = sweep.at("cases").size();
  std::string notes;
  for (const RunResult& run : runs) {
    if (&run != runs.data() && (&run - 1)->point.value_or(0) / cases != run.point.value_or(0) / cases)
      table.add({});
    std::vector<std::string> row{run.gpu};
    if (has_labels) row.push_back(run.label);
    for (const Assignment& setting : point_settings(run, sweep)) row.push_back(setting.value);
    notes += notes_on(run, row);
    if (!run.error.empty()) {
      table.add(std::move(row), run.faulted ? "faulted: see below" : "did not run: see below");
      continue;
    }
    for (const SweepColumn& column : columns) row.push_back(column.cell(run));
    table.add(std::move(row));
  }
  return printable(fmt::format("{} (simulated, {} caches)\n\n{}{}{}{}", sweep.at("title").get<std::string>(),
                               runs.front().warm ? "warm" : "cold", table.render(), footnotes(results),
                               errors_text(results), notes));
}

}  // namespace memwarp
