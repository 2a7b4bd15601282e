#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "apps/report/decision_reports.hpp"
#include "apps/report/reports.hpp"
#include "apps/report/table.hpp"
#include "common/text.hpp"
#include "sim/study/speedups.hpp"

namespace memwarp {
namespace {

using Json = nlohmann::ordered_json;
using RankedRuns = std::vector<const RunResult*>;

const Json& tuning_of(const RunResult* run) { return run->findings["tuning"]; }
bool is_tied(const RunResult* run) { return tuning_of(run)["tie"] == true; }

std::string front_of(const Json& sweep, RankedRuns ranked) {
  // Time decides nothing within a tie.
  std::ranges::stable_sort(ranked, {}, [](const RunResult* run) {
    return std::tuple(tuning_of(run)["rank"].get<size_t>(), tuning_of(run)["pareto"] != true,
                      run->footprint_bytes());
  });
  const bool dirt_differs = std::ranges::any_of(ranked, [&](const RunResult* run) {
    return std::abs(run->dirty_bytes_left() - ranked.front()->dirty_bytes_left()) >
           kNoiseShare * run->dram_bytes();
  });
  std::vector<std::string> header{""};
  for (const Json& key : sweep["keys"]) header.push_back(key);
  Table table(std::string(header.size(), 'l') + "rrrrrr");
  header.insert(header.end(), {"time", "range", "footprint", "error", "energy"});
  if (dirt_differs) header.emplace_back("left dirty");
  table.add(header);

  constexpr size_t kMostBesideFront = 6;
  size_t beside_front = 0;
  std::string commands;
  for (const RunResult* run : ranked) {
    const bool is_on_front = tuning_of(run)["pareto"] == true;
    if (!is_on_front && ++beside_front > kMostBesideFront) continue;
    const std::string rank = tuning_of(run)["rank"].dump() + (is_tied(run) ? "=" : " ");
    std::vector<std::string> row{rank};
    for (const Assignment& setting : point_settings(*run, sweep)) row.push_back(setting.value);
    const std::optional<double> error = run->figure("relative_error");
    row.insert(row.end(),
               {(is_sampled(*run) ? "~" : "") + format_time(run->time_us), range_cell(*run),
                format_bytes(run->footprint_bytes()), error ? format_figure("relative_error", *error) : "-",
                format_energy(run->energy_j)});
    if (dirt_differs) row.push_back(format_bytes(run->dirty_bytes_left()));
    table.add(std::move(row), is_on_front ? "" : "not on the front, but ties with it");
    if (is_on_front)
      commands += fmt::format("  {}  {}\n", rank, tuning_of(run)["command"].get<std::string>());
  }
  if (beside_front > kMostBesideFront)
    table.add({""}, fmt::format("and {} more that tie with the front", beside_front - kMostBesideFront));
  const auto tied = std::ranges::find_if(ranked, is_tied);
  const std::string tie =
      tied == ranked.end() ? ""
                           : fmt::format("  = a tie: each and the next are {}\n", tie_text(**tied, **tied));
  return table.render(2) + tie + "\n" + commands;
}

std::string tuning_heading(const Plan& plan, const Results& results) {
  const Json& counts = results.header["tuning"];
  std::vector<std::string> parts{fmt::format("{} simulated", counts["simulated"].dump())};
  for (const auto& [key, words] : {std::pair{"impossible", "could not run"},
                                   {"over_limits", "over the limits by their size"},
                                   {"unsimulated", "only estimated"}}) {
    if (counts[key] != 0) parts.push_back(fmt::format("{} {}", counts[key].dump(), words));
  }
  std::string text = fmt::format("{}: {} points; {}\n", plan.workload, plan.point_count(), join(parts));
  if (counts["unsimulated"] != 0)
    text +=
        "A point that was only estimated may beat those below. Without --simulations, all are simulated.\n";
  if (std::ranges::any_of(results.runs, [](const RunResult& run) {
        return run.figure("bits_per_weight") && !run.figure("relative_error");
      }))
    text += "The error was not computed, so it does not count against any point.\n";
  return text + works_text(results.runs);
}

std::string unsound_points(const Results& results) {
  std::string text;
  for (const RunResult& run : results.runs) {
    if (run.error.empty() && !run.is_sound())
      text += fmt::format("\n{} on {} is left out{}\n{}", point_name(run, results.header), run.gpu,
                          run.check == "failed" ? ": its output check failed" : "", hazards_text(run));
  }
  return text;
}

}  // namespace

std::string tuning_text(const Plan& plan, const Results& results) {
  const Json& sweep = results.header["sweep"];
  std::vector<std::map<size_t, RankedRuns>> by_gpu_and_work(plan.gpus.size());
  for (const RunResult& run : results.runs) {
    if (tuning_of(&run).contains("rank"))
      by_gpu_and_work[*run.point / plan.cases.size()][run.findings["comparison"]["work"].get<size_t>()]
          .push_back(&run);
  }
  const char* title =
      results.header["tuning"]["unsimulated"] == 0 ? "The Pareto front" : "The best of the simulated points";
  const bool has_one_work = works_text(results.runs).empty();
  std::string text = tuning_heading(plan, results);
  for (size_t gpu = 0; gpu < plan.gpus.size(); ++gpu) {
    if (by_gpu_and_work[gpu].empty())
      text += fmt::format("\nOn {}, no point that was simulated is within the limits.\n", plan.gpus[gpu]);
    for (const auto& [work, ranked] : by_gpu_and_work[gpu])
      text += fmt::format("\n{} on {}{}\n{}", title, plan.gpus[gpu],
                          has_one_work ? "" : fmt::format(", for work {}", work), front_of(sweep, ranked));
  }
  return printable(text + "\n" + range_origins_text(results.runs) + unsound_points(results) +
                   errors_text(results));
}

}  // namespace memwarp
