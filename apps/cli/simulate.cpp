#include "apps/cli/simulate.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "apps/cli/outputs.hpp"
#include "apps/report/reports.hpp"
#include "common/error.hpp"
#include "common/parallel.hpp"
#include "sim/llm/llm.hpp"
#include "sim/study/speedups.hpp"
#include "sim/study/study_file.hpp"
#include "sim/study/sweep.hpp"
#include "validation/profile.hpp"

namespace memwarp {
namespace {

using Command = SimulateFlags::Command;

bool compares(const SimulateFlags& flags) {
  return flags.command == Command::kStudy || flags.command == Command::kSweep || !flags.axes.empty();
}

void require_not_overridden(const Plan& plan, const std::string& key, std::string_view flag) {
  const auto sets_it = [&](const Case& one) {
    return std::ranges::any_of(one.settings,
                               [&](const Assignment& own) { return lower_case(own.key) == lower_case(key); });
  };
  if (std::ranges::all_of(plan.cases, sets_it))
    throw InputError("{} would have no effect: every point sets '{}' itself", flag, key);
}

bool advises(const SimulateFlags& flags) {
  const bool is_required = std::ranges::any_of(
      flags.requirements, [](const std::string& text) { return Requirement(text).counts_advice(); });
  if (is_required && (flags.advice == false || flags.command == Command::kLlm))
    throw InputError("--require advice_count: there is no advice with --no-advice, nor for llm");
  return is_required || flags.advice.value_or(!compares(flags) && flags.command != Command::kTune);
}

/// Why the command will not give the figure, or nothing if it may.
std::string_view reason_for_lacking(const Requirement& requirement, const SimulateFlags& flags) {
  const std::string& name = requirement.name();
  const bool is_llm = flags.command == Command::kLlm;
  if (name == "hazard_count") {
    if (flags.no_hazards) return "--no-hazards turns the search for hazards off";
    if (flags.command == Command::kReplay)
      return "hazards are found as a kernel executes, and not in a trace";
    if (is_llm) return "llm does not look for hazards";
  }
  if (is_llm && (requirement.is_of_launches() || name == "relative_error")) return "llm has no such figure";
  if (!is_llm && name.find("token") != std::string::npos) return "only llm has that figure";
  if (name == "relative_error" && flags.no_check && flags.command != Command::kReplay)
    return "the error is not computed with --no-check";
  return {};
}

Results run_all(const SimulateFlags& flags, const Plan& plan, Journal& journal) {
  ProgressBar bar;
  const RunOptions options = make_options(flags, plan, bar);
  const int threads = thread_count(flags.threads);
  if (flags.command == Command::kLlm) return {run_llm(plan, options, threads)};
  if (!compares(flags)) return {run_plan(plan, options, threads)};
  const Shard shard = flags.shard.empty() ? Shard{} : Shard::parse(flags.shard);
  // Only a process that is one command knows all that its points came from.
  if (flags.caller == nullptr) journal = Journal(plan, options, shard);
  if (flags.fresh) journal.discard();
  const auto on_resume = [](size_t points) {
    print_message(
        "note",
        fmt::format("resuming with {} points that this command has finished before. --fresh starts again",
                    points));
  };
  Results results{run_sweep(plan, options, threads, shard, journal, on_resume),
                  {{"sweep", describe_sweep(plan, options)}}};
  if (flags.same_work) results.header["sweep"]["same_work"] = true;
  add_speedups(results);
  return results;
}

}  // namespace

Plan make_plan(const SimulateFlags& flags) {
  Plan plan = flags.command == Command::kStudy ? load_study(flags.subject) : Plan{.workload = flags.subject};
  plan.is_trace = flags.command == Command::kReplay;
  if (flags.command != Command::kStudy) plan.launch = flags.launch;
  if (!flags.cache.empty()) plan.warm = flags.cache == "warm";
  if (!flags.gpus.empty()) plan.gpus = split(join(flags.gpus, ","), ',');
  if (plan.gpus.empty()) plan.gpus = {"rtx4090"};
  for (const std::string& setting : flags.settings)
    plan.settings.push_back(parse_assignment(setting, "--set"));
  if (!flags.compressible.empty()) plan.settings.push_back({"compressible", join(flags.compressible, ",")});
  if (!flags.settings.empty() && !plan.title.empty()) plan.title += ", with " + join(flags.settings);
  for (const std::string& axis : flags.axes) plan.vary(axis);
  if (!flags.gpus.empty()) require_not_overridden(plan, "gpu", "--gpu");
  if (flags.command == Command::kStudy) {
    for (const std::string& setting : flags.settings)
      require_not_overridden(plan, parse_assignment(setting, "--set").key, "--set " + setting);
  }
  if (flags.caller != nullptr) flags.caller->amend_plan(plan);
  return plan;
}

int thread_count(int flag) { return flag != 0 ? flag : available_cores(); }

RunOptions make_options(const SimulateFlags& flags, const Plan& plan, ProgressBar& bar) {
  for (const std::string& text : flags.requirements) {
    if (const std::string_view reason = reason_for_lacking(Requirement(text), flags); !reason.empty())
      throw InputError("--require '{}': {}", text, reason);
  }
  check_outputs(flags, plan);
  const Caller* caller = flags.caller;
  return {.warm = plan.warm,
          .exact = flags.exact,
          .check = !flags.no_check,
          .advise = advises(flags),
          .compare_compression = flags.compare_compression,
          .with_detail = !flags.reports.html.empty() || !flags.timeline.empty() ||
                         (caller != nullptr && caller->wants_html),
          .max_steps = flags.max_steps,
          .trace_path = flags.trace,
          .trace_format = flags.trace_format,
          .progress = caller != nullptr ? caller->progress : [&bar](double share) { bar.update(share); },
          .find_hazards = !flags.no_hazards};
}

Answer simulate(const SimulateFlags& flags, const std::function<void(std::vector<RunResult>&)>& amend) {
  const Plan plan = make_plan(flags);
  const std::vector<Requirement> requirements(flags.requirements.begin(), flags.requirements.end());
  const std::vector<ProfiledLaunch> profile =
      flags.against.empty() ? std::vector<ProfiledLaunch>{} : load_profile(flags.against);
  Journal journal;
  Results results = run_all(flags, plan, journal);
  for (size_t index = 0; !profile.empty() && index < results.runs.size(); ++index)
    attach_profile(profile, flags.against, results.runs[index]);
  if (amend) amend(results.runs);

  if (!flags.saved_study.empty()) write_output(flags.saved_study, sweep_as_study(plan, flags.saved_study));
  if (!flags.timeline.empty()) write_output(flags.timeline, timeline_report(results.runs));
  const auto text = [is_llm = flags.command == Command::kLlm,
                     is_table = compares(flags)](const Results& all) {
    if (is_llm) return llm_report(all.runs);
    return is_table ? comparison_report(all) : text_report(all.runs);
  };
  Answer answer = Answer::of(std::move(results), flags.reports, text, requirements);
  answer.once_written = [journal] { journal.discard(); };
  return answer;
}

}  // namespace memwarp
