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
#include "sim/study/sweep.hpp"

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
  return command + (flags.exact ? " --exact" : "") + (flags.no_check ? " --no-check" : "");
}

/// The workload's own axes, without those whose key the user has set.
std::vector<std::string> default_axes(const SimulateFlags& flags) {
  if (flags.subject.find_first_of("./") != std::string::npos)
    throw InputError("tune needs --vary KEY=A,B,C to know what to try in {}", flags.subject);
  std::vector<std::string> axes = find_builtin_workload(flags.subject).tuning_axes;
  for (const std::string& setting : flags.settings)
    std::erase_if(axes, [&](const std::string& axis) {
      return axis.starts_with(lower_case(parse_assignment(setting, "--set").key) + "=");
    });
  if (axes.empty())
    throw InputError("everything that tune tries in {} is set. Give it --vary KEY=A,B,C", flags.subject);
  return axes;
}

std::vector<Requirement> limits_of(const SimulateFlags& flags) {
  std::vector<Requirement> limits(flags.requirements.begin(), flags.requirements.end());
  if (!flags.max_bytes.empty()) limits.emplace_back("footprint_bytes<=" + flags.max_bytes);
  if (flags.max_error.empty()) return limits;
  const bool in_percent = flags.max_error.ends_with('%');
  const auto error = parse_number(flags.max_error.substr(0, flags.max_error.size() - (in_percent ? 1 : 0)));
  if (!error || (*error > 1 && !in_percent))
    throw InputError("--max-error '{}': expected a share, such as 0.1 or 10%", flags.max_error);
  limits.emplace_back(fmt::format("relative_error<={}", *error / (in_percent ? 100 : 1)));
  return limits;
}

}  // namespace

ExitStatus tune_command(SimulateFlags flags) {
  if (flags.axes.empty()) flags.axes = default_axes(flags);
  const Plan plan = make_plan(flags);
  const std::vector<Requirement> limits = limits_of(flags);
  Results results;
  Tuning tuning;
  {
    ProgressBar bar;
    const RunOptions options = make_options(flags, plan, bar);
    tuning = tune(plan, limits, flags.simulations, options, thread_count(flags.threads));
    results.header["sweep"] = describe_sweep(plan, options);
  }
  std::set<size_t> served_gpus;
  for (RunResult& run : tuning.runs) {
    run.findings["tuning"]["command"] = command_for(flags, plan, *run.point);
    if (run.findings["tuning"]["pareto"] == true) served_gpus.insert(*run.point / plan.cases.size());
  }
  results.runs = tuning.runs;
  results.header["tuning"] = {{"estimated", tuning.estimated},
                              {"impossible", tuning.impossible},
                              {"over_limits", tuning.over_limits},
                              {"simulated", tuning.runs.size()}};
  write_reports(flags.reports, results, [&] { return tuning_text(plan, tuning); });
  const ExitStatus status = report_problems(results.runs, {});
  if (status != kDone || served_gpus.size() == plan.gpus.size()) return status;
  print_message("failed", "no point is within the limits");
  return kCheckFailed;
}

}  // namespace memwarp
