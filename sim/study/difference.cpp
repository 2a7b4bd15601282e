#include "sim/study/difference.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string_view>
#include <utility>
#include "common/files.hpp"
#include "sim/study/pairing.hpp"
#include "sim/study/regression.hpp"
#include "sim/study/speedups.hpp"
#include "sim/study/time_range.hpp"
#include "sim/study/work.hpp"

namespace memwarp {
namespace {

/// A figure that changes by less than this share explains nothing.
constexpr double kNotable = 0.03;

bool differs(double before, double after) {
  return std::abs(after - before) > kNotable * std::max(std::abs(before), std::abs(after));
}

double sum_of(const MetricValues& metrics, std::string_view prefix) {
  double sum = 0;
  for (const auto& [name, value] : metrics)
    sum += name.starts_with(prefix) && name.find("lookup_hit") == std::string_view::npos ? value : 0;
  return sum;
}

/// Such as " (most of it at k.cu:12)": the line with the most of the metrics, in the run that has more.
std::string main_line(const LaunchResult& before, const LaunchResult& after, std::string_view prefix) {
  const LaunchResult& more = sum_of(before.metrics, prefix) > sum_of(after.metrics, prefix) ? before : after;
  const auto line = std::ranges::max_element(
      more.lines, {}, [&](const LineResult& one) { return sum_of(one.metrics, prefix); });
  if (line == more.lines.end() || sum_of(line->metrics, prefix) == 0) return "";
  return fmt::format("; the most {} at {}:{}", &more == &before ? "were" : "are",
                     fs::path(line->path).filename().string(), line->line);
}

void explain_buffers(const LaunchResult& before, const LaunchResult& after,
                     std::vector<std::string>& reasons) {
  std::map<std::string, std::array<double, 2>> bytes;
  for (const LaunchResult* launch : {&before, &after}) {
    for (const BufferResult& buffer : launch->buffers)
      bytes[buffer.name][launch == &before ? 0 : 1] +=
          buffer.traffic.l2_dram.read + buffer.traffic.l2_dram.write;
  }
  const double total =
      std::max(sum_of(before.metrics, "dram__bytes_"), sum_of(after.metrics, "dram__bytes_"));
  for (const auto& [name, both] : bytes) {
    if (std::abs(both[1] - both[0]) > kNotable * total)
      reasons.push_back(fmt::format("DRAM moves {} for '{}', where it moved {}", format_bytes(both[1]), name,
                                    format_bytes(both[0])));
  }
}

void explain_stalls(const LaunchResult& before, const LaunchResult& after,
                    std::vector<std::string>& reasons) {
  constexpr std::string_view kPrefix = "smsp__average_warps_issue_stalled_";
  std::pair<double, std::string> largest;
  for (const auto& [name, now] : after.metrics) {
    if (!name.starts_with(kPrefix)) continue;
    const double was = sum_of(before.metrics, name);
    std::string stall(name.substr(kPrefix.size(), name.find("_per_issue") - kPrefix.size()));
    std::ranges::replace(stall, '_', ' ');
    if (differs(was, now))
      largest = std::max(
          largest,
          {std::abs(now - was),
           fmt::format("the stall that changed most is '{}', from {:.1f} to {:.1f} cycles an instruction",
                       stall, was, now)});
  }
  if (largest.first > 0) reasons.push_back(largest.second);
}

Difference::Launch compare_launches(const LaunchResult& before, const LaunchResult& after) {
  Difference::Launch result{before.kernel == after.kernel ? after.kernel
                                                          : before.kernel + " -> " + after.kernel};
  for (const auto& [name, value] : after.metrics) {
    const auto earlier = std::ranges::find(before.metrics, name, &MetricValues::value_type::first);
    if (earlier != before.metrics.end() && earlier->second != value)
      result.metrics.push_back({std::string(name), earlier->second, value});
  }
  if (result.metrics.empty()) return result;
  result.reasons.push_back(
      before.bound.text == after.bound.text
          ? "it is still bound by " + after.bound.text
          : fmt::format("it was bound by {}, and is now by {}", before.bound.text, after.bound.text));
  explain_buffers(before, after, result.reasons);
  for (const auto& [prefix, noun] :
       {std::pair{"l1tex__t_sectors_pipe_lsu_mem_global_op_ld", "sectors of global loads"},
        {"l1tex__t_sectors_pipe_lsu_mem_global_op_st", "sectors of global stores"},
        {"l1tex__t_sectors_pipe_lsu_mem_local", "sectors of local memory"},
        {"l1tex__data_bank_conflicts", "bank conflicts"},
        {"lts__t_sectors.sum", "sectors in L2"},
        {"smsp__inst_executed.sum", "warp instructions"},
        {"launch__registers_per_thread", "registers a thread"},
        {"sm__maximum_warps_per_active_cycle_pct", "percent of possible occupancy"}}) {
    const double was = sum_of(before.metrics, prefix);
    const double now = sum_of(after.metrics, prefix);
    if (differs(was, now))
      result.reasons.push_back(fmt::format("{} went from {} to {}{}", noun, with_commas(std::llround(was)),
                                           with_commas(std::llround(now)), main_line(before, after, prefix)));
  }
  explain_stalls(before, after, result.reasons);
  return result;
}

std::vector<std::string> changed_inputs(const RunResult& before, const RunResult& after) {
  std::map<std::string, std::array<std::string, 2>> inputs;
  for (const RunResult* run : {&before, &after}) {
    const size_t side = run == &before ? 0 : 1;
    inputs["workload"][side] = run->workload;
    inputs["gpu"][side] = run->gpu;
    inputs["cache"][side] = run->warm ? "warm" : "cold";
    for (const auto& item : run->parameters.items()) inputs[item.key()][side] = plain_text(item.value());
  }
  std::vector<std::string> changes;
  for (const auto& [name, both] : inputs) {
    if (both[0] != both[1])
      changes.push_back(fmt::format("{}: {} -> {}", name, both[0].empty() ? "unset" : both[0],
                                    both[1].empty() ? "unset" : both[1]));
  }
  return changes;
}

std::vector<Difference::Figure> common_figures(const RunResult& before, const RunResult& after) {
  std::vector<Difference::Figure> figures;
  std::vector<std::string> names{"time_us", "energy_j", "footprint_bytes"};
  for (const auto& figure : after.figures) names.push_back(figure.first);
  if (!before.hazards.empty() || !after.hazards.empty()) names.emplace_back("hazard_count");
  for (const std::string& name : names) {
    if (before.figure(name) && after.figure(name))
      figures.push_back({name, *before.figure(name), *after.figure(name)});
  }
  if (before.launches.empty() || after.launches.empty()) return figures;
  figures.push_back({"dram_bytes", before.dram_bytes(), after.dram_bytes()});
  if (before.dirty_bytes_left() + after.dirty_bytes_left() > 0)
    figures.push_back({"dirty_bytes_left_in_l2", before.dirty_bytes_left(), after.dirty_bytes_left()});
  return figures;
}

void compare_runs(const RunResult& before, const RunResult& after, Difference& difference) {
  std::vector<std::string>& notes = difference.notes;
  difference.new_faults = new_faults(before, after);
  if (!before.error.empty()) notes.push_back("the first run has no result: " + before.error);
  if (!before.was_timed() && !after.error.empty())
    notes.push_back("the second run has no result: " + after.error);
  if (!before.error.empty() || !after.error.empty()) return;

  difference.changed_inputs = changed_inputs(before, after);
  difference.figures = common_figures(before, after);
  difference.is_tie = before.was_timed() && after.was_timed() && times_tie(before, after);
  if (const auto how = WorkDone(after).difference_from(WorkDone(before)))
    notes.push_back("the second run did other work: " + *how);
  if (before.check != after.check && after.check != "failed")
    notes.push_back(fmt::format("the output check went from {} to {}", before.check, after.check));
  for (const auto& [was, now] : pair_launches(before, after)) {
    if (was == nullptr) {
      notes.push_back(fmt::format("a launch of {} is new, and takes {:.2f} us", now->kernel, now->time_us));
    } else if (now == nullptr) {
      notes.push_back(fmt::format("a launch of {} is gone, which took {:.2f} us", was->kernel, was->time_us));
    } else {
      difference.launches.push_back(compare_launches(*was, *now));
    }
  }
}

}  // namespace

std::vector<Difference> compare_results(const Results& before, const Results& after) {
  std::vector<Difference> differences;
  for (const auto& [was, now] : pair_runs(before, after)) {
    Difference& difference = differences.emplace_back(Difference{was, now});
    const RunResult& run = difference.latest();
    const std::string point = point_name(run, (now != nullptr ? after : before).header);
    difference.name = fmt::format("{} on {}{}{}", run.workload, run.gpu, point.empty() ? "" : " at ", point);
    if (was != nullptr && now != nullptr) {
      compare_runs(*was, *now, difference);
    } else {
      difference.notes.push_back(
          fmt::format("only the {} report has this run", now != nullptr ? "second" : "first"));
    }
  }
  return differences;
}

}  // namespace memwarp
