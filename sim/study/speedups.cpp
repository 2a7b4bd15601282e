#include "sim/study/speedups.hpp"
#include "common/text.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <utility>

#include "common/error.hpp"
#include "sim/study/time_range.hpp"
#include "sim/study/work.hpp"

namespace memwarp {
namespace {

using Json = nlohmann::ordered_json;

/// With the least time that DRAM needs for what was left dirty. Back to back, a launch also writes what the
/// one before it left, so nothing is owed.
double time_if_written_us(const RunResult& run) {
  double time_us = run.time_us;
  for (const LaunchResult& launch : run.launches) {
    const double bytes_per_us = 1000 * launch.roofline.levels.back().peak_gb_per_s;
    if (!run.warm && bytes_per_us > 0) time_us += static_cast<double>(launch.dirty_bytes_left) / bytes_per_us;
  }
  return time_us;
}

Json against_baseline(const RunResult& run, const RunResult& baseline) {
  return {{"baseline", baseline.point.value_or(0)},
          {"speedup", baseline.time_us / run.time_us},
          {"tie", &run != &baseline && times_tie(run, baseline)},
          {"speedup_if_written", time_if_written_us(baseline) / time_if_written_us(run)},
          {"saving",
           baseline.footprint_bytes() > 0 ? 1 - run.footprint_bytes() / baseline.footprint_bytes() : 0}};
}

void mark_tie_for_fastest(std::vector<RunResult*> alike) {
  std::erase_if(alike, [](const RunResult* run) { return !run->is_sound(); });
  if (alike.empty()) return;
  const RunResult* fastest = std::ranges::min(alike, {}, &RunResult::time_us);
  std::erase_if(alike, [&](const RunResult* run) { return !times_tie(*run, *fastest); });
  if (alike.size() == 1) return;
  for (RunResult* run : alike) run->findings["comparison"]["tie_for_fastest"] = true;
}

}  // namespace

void add_speedups(Results& results) {
  const Json& sweep = results.header.at("sweep");
  const Json& cases = sweep.at("cases");
  struct Placed {
    RunResult* run;
    size_t work;
  };
  WorkGroups groups(sweep.contains("same_work"));
  std::map<size_t, Placed> by_point;
  std::map<std::pair<size_t, size_t>, std::vector<RunResult*>> by_gpu_and_work;
  for (RunResult& run : results.runs) {
    run.findings.erase("comparison");
    if (!run.error.empty() || run.check == "failed") continue;
    const size_t work = groups.add(run);
    by_point[run.point.value_or(0)] = {&run, work};
    by_gpu_and_work[{run.point.value_or(0) / cases.size(), work}].push_back(&run);
  }
  for (const auto& [point, placed] : by_point) {
    const std::vector<RunResult*>& alike = by_gpu_and_work[{point / cases.size(), placed.work}];
    const auto named = by_point.find(point - point % cases.size() +
                                     cases.at(point % cases.size()).at("baseline").get<size_t>());
    const bool is_missing = named == by_point.end();
    Json comparison = groups.finding(placed.work);
    if (alike.size() > 1 || groups.size() == 1) {
      comparison.update(against_baseline(*placed.run, !is_missing && named->second.work == placed.work
                                                          ? *named->second.run
                                                          : *alike.front()));
      if (is_missing) comparison["baseline_stands_in"] = true;
    }
    placed.run->findings["comparison"] = std::move(comparison);
  }
  for (const auto& [group, alike] : by_gpu_and_work) mark_tie_for_fastest(alike);
}

std::vector<Assignment> point_settings(const RunResult& run, const Json& sweep) {
  std::vector<Assignment> settings;
  try {
    const Json& cases = sweep.at("cases");
    const Json& values = cases.at(run.point.value_or(0) % std::max<size_t>(cases.size(), 1)).at("values");
    for (const Json& key : sweep.at("keys"))
      settings.push_back({plain_text(key), plain_text(values.at(settings.size()))});
  } catch (const Json::exception& error) {
    throw InputError("the report's 'sweep' is damaged ({})", error.what());
  }
  return settings;
}

std::string point_name(const RunResult& run, const Json& header) {
  std::vector<std::string> words;
  if (!run.label.empty()) words.push_back(run.label);
  if (header.contains("sweep")) {
    for (const auto& [key, value] : point_settings(run, header["sweep"]))
      words.push_back(fmt::format("{}={}", key, value));
  }
  return join(words, " ");
}

}  // namespace memwarp
