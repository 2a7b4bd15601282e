#include "apps/cli/tune_command.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cctype>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "apps/report/decision_reports.hpp"
#include "common/error.hpp"
#include "kernels/builtin_workloads.hpp"
#include "sim/study/speedups.hpp"
#include "sim/study/sweep.hpp"
#include "sim/study/tune.hpp"

namespace memwarp {
namespace {

std::string for_shell(const std::string& word) {
  const auto is_safe = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_-+=.,/:@").find(letter) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_safe)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::string command_for(const SimulateFlags& flags, const Plan& plan, size_t point) {
  std::string command = "memwarp run " + for_shell(plan.workload);
  const auto add = [&](const char* flag, const std::vector<std::string>& values) {
    for (const std::string& value : values)
      command += value.empty() ? "" : fmt::format(" {} {}", flag, for_shell(value));
  };
  const FileLaunch& launch = plan.launch;
  add("--gpu", {plan.gpus[point / plan.cases.size()]});
  add("--cache", {flags.cache});
  add("--kernel", {launch.kernel});
  for (const auto& part : kLaunchShape) add(part.flag, {launch.*part.field});
  for (const auto& part : kLaunchLists) add(part.flag, launch.*part.field);
  if (launch.tolerance) add("--tolerance", {fmt::format("{}", *launch.tolerance)});
  for (const std::vector<Assignment>* settings :
       {&plan.settings, &plan.cases[point % plan.cases.size()].settings}) {
    for (const auto& [key, value] : *settings) add("--set", {fmt::format("{}={}", key, value)});
  }
  return command + (flags.exact ? " --exact" : "") + (flags.no_check ? " --no-check" : "") +
         (flags.no_hazards ? " --no-hazards" : "");
}

/// The workload's own axes, without those whose key the user has set.
std::vector<std::string> default_axes(const Plan& plan) {
  if (plan.workload.find_first_of("./") != std::string::npos)
    throw InputError("tune needs --vary KEY=A,B,C to know what to try in {}", plan.workload);
  std::vector<std::string> axes = find_builtin_workload(plan.workload).tuning_axes;
  for (const Assignment& setting : plan.settings)
    std::erase_if(axes,
                  [&](const std::string& axis) { return axis.starts_with(lower_case(setting.key) + "="); });
  if (axes.empty())
    throw InputError("everything that tune tries in {} is set. Give it --vary KEY=A,B,C", plan.workload);
  return axes;
}

std::vector<Requirement> limits_of(const SimulateFlags& flags) {
  std::vector<Requirement> limits(flags.requirements.begin(), flags.requirements.end());
  if (!flags.max_bytes.empty()) {
    if (!parse_bytes(flags.max_bytes))
      throw InputError("--max-bytes '{}': expected a size, such as 40MB", flags.max_bytes);
    limits.emplace_back("footprint_bytes<=" + flags.max_bytes);
  }
  if (flags.max_error) {
    if (flags.no_check) throw InputError("--max-error: the error is not computed with --no-check");
    limits.emplace_back(fmt::format("relative_error<={}", *flags.max_error));
  }
  return limits;
}

Results tuned_results(const SimulateFlags& flags, const Plan& plan, const std::vector<Requirement>& limits) {
  ProgressBar bar;
  const RunOptions options = make_options(flags, plan, bar);
  Tuning tuning =
      tune(plan, {limits, flags.simulations, flags.same_work}, options, thread_count(flags.threads));
  Results results{std::move(tuning.runs), {{"sweep", describe_sweep(plan, options)}}};
  for (RunResult& run : results.runs)
    run.findings["tuning"]["command"] = command_for(flags, plan, *run.point);
  const auto simulated = static_cast<size_t>(std::ranges::count(results.runs, "", &RunResult::error));
  results.header["tuning"] = {{"estimated", tuning.estimated},
                              {"impossible", results.runs.size() - simulated},
                              {"over_limits", tuning.over_limits},
                              {"simulated", simulated},
                              {"unsimulated", tuning.unsimulated}};
  return results;
}

}  // namespace

Answer tune_command(const SimulateFlags& flags) {
  Plan plan = make_plan(flags);
  if (plan.varied_keys.empty()) {
    for (const std::string& axis : default_axes(plan)) plan.vary(axis);
  }
  Results results = tuned_results(flags, plan, limits_of(flags));
  std::set<size_t> served_gpus;
  for (const RunResult& run : results.runs) {
    if (run.findings["tuning"]["pareto"] == true) served_gpus.insert(*run.point / plan.cases.size());
  }
  const bool is_whole = results.header["tuning"]["unsimulated"] == 0;
  Answer answer = Answer::of(std::move(results), flags.reports,
                             [plan](const Results& all) { return tuning_text(plan, all); }, {});
  if (served_gpus.size() != plan.gpus.size())
    answer.add_failures(
        {is_whole ? "no point is within the limits" : "no point that was simulated is within the limits"});
  return answer;
}

}  // namespace memwarp
