#include <fmt/format.h>
#include <set>
#include <string>

#include "apps/report/reports.hpp"
#include "apps/report/table.hpp"
#include "sim/study/time_range.hpp"

// How the text reports say how far to trust a time.
namespace memwarp {

std::string format_interval(const TimeInterval& interval) {
  const std::string low = format_time(interval.low_us);
  const std::string high = format_time(interval.high_us);
  const size_t unit = low.find(' ');
  return (high.ends_with(low.substr(unit)) ? low.substr(0, unit) : low) + " to " + high;
}

std::string range_cell(const RunResult& run) {
  return run.time_range ? format_interval(run.time_range->whole) : "-";
}

std::string range_caveats_text(const std::vector<RunResult>& runs) {
  std::set<std::string> caveats;
  for (const RunResult& run : runs) {
    if (run.time_range) caveats.insert(run.time_range->caveats.begin(), run.time_range->caveats.end());
  }
  std::string text;
  for (const std::string& caveat : caveats) text += wrap(caveat, 0);
  return text;
}

std::string range_origins_text(const std::vector<RunResult>& runs) {
  std::set<std::string> origins;
  for (const RunResult& run : runs) {
    if (run.time_range) origins.insert("  " + run.time_range->text + "\n");
  }
  if (origins.empty()) return "";
  return "range: where the time on a real GPU should lie, 9 times in 10\n" +
         join({origins.begin(), origins.end()}, "") + range_caveats_text(runs);
}

std::string tie_text(const RunResult& a, const RunResult& b) {
  return fmt::format("within {:.2g}% in time{}, closer than the model can tell", 100 * tie_share(a, b),
                     is_sampled(a) || is_sampled(b) ? " after sampling's error" : "");
}

}  // namespace memwarp
