#include <fmt/format.h>
#include <algorithm>
#include <string>
#include <vector>

#include "apps/report/decision_reports.hpp"
#include "apps/report/reports.hpp"
#include "apps/report/table.hpp"
#include "traces/file/json_text.hpp"

namespace memwarp {
namespace {

using Json = nlohmann::ordered_json;

Json to_json(const std::vector<Difference::Figure>& figures) {
  Json json = Json::object();
  for (const auto& [name, before, after] : figures) json[name] = {{"before", before}, {"after", after}};
  return json;
}

Json time_ranges(const Difference& difference) {
  Json ranges = Json::object();
  for (const auto& [side, run] : {std::pair{"before", difference.before}, {"after", difference.after}}) {
    if (run == nullptr || !run->time_range) continue;
    const TimeRange& range = *run->time_range;
    ranges[side] = {{"low_us", range.whole.low_us}, {"high_us", range.whole.high_us}, {"basis", range.basis}};
  }
  return ranges;
}

std::string trust_text(const RunResult& before, const RunResult& after, bool is_tie) {
  std::string tie = is_tie && before.time_us != after.time_us
                        ? fmt::format("\n  A tie: {}.\n", tie_text(before, after))
                        : "";
  if (!after.time_range) return tie;
  return fmt::format("{}\n  The second's range is {}; {}\n", tie, range_cell(after), after.time_range->text);
}

std::string one_text(const Difference& difference) {
  std::string text = difference.name + "\n";
  for (const std::string& change : difference.changed_inputs) text += "  " + change + "\n";
  for (const std::string& fault : difference.new_faults) text += "  ! " + fault + "\n";
  Table table("lrrr");
  table.add({"", "before", "after", "change"});
  for (const auto& [name, before, after] : difference.figures)
    table.add({name, format_figure(name, before), format_figure(name, after),
               before == after ? "none"
               : before == 0   ? "-"
                               : fmt::format("{:+.1f}%", 100 * (after / before - 1))});
  if (!difference.figures.empty()) text += "\n" + table.render(2);
  if (!difference.figures.empty())
    text += trust_text(*difference.before, *difference.after, difference.is_tie);
  for (const Difference::Launch& launch : difference.launches) {
    text +=
        fmt::format("\nkernel {}{}\n", launch.kernel, launch.metrics.empty() ? ": no metric changed" : "");
    for (const std::string& reason : launch.reasons) text += "  -" + wrap(reason, 4).substr(3);
  }
  for (const std::string& note : difference.notes) text += "\n" + note + "\n";
  return text;
}

}  // namespace

std::string difference_text(const std::vector<Difference>& differences) {
  std::vector<std::string> parts(differences.size());
  std::ranges::transform(differences, parts.begin(), one_text);
  return printable(join(parts, "\n"));
}

std::string difference_json(const std::vector<Difference>& differences,
                            const std::vector<std::string>& failures) {
  Json list = Json::array();
  for (const Difference& difference : differences) {
    Json launches = Json::array();
    for (const Difference::Launch& launch : difference.launches)
      launches.push_back(
          {{"kernel", launch.kernel}, {"reasons", launch.reasons}, {"metrics", to_json(launch.metrics)}});
    list.push_back({{"workload", difference.latest().workload},
                    {"gpu", difference.latest().gpu},
                    {"name", difference.name},
                    {"changed_inputs", difference.changed_inputs},
                    {"new_faults", difference.new_faults},
                    {"figures", to_json(difference.figures)},
                    {"tie", difference.is_tie},
                    {"time_range", time_ranges(difference)},
                    {"launches", launches},
                    {"notes", difference.notes}});
  }
  return json_text({{"schema", kResultsSchema}, {"differences", list}, {"failures", failures}}) + "\n";
}

}  // namespace memwarp
