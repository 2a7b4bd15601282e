#include "apps/cli/small_commands.hpp"

#include <fmt/format.h>

#include "apps/report/compression_report.hpp"
#include "apps/report/decision_reports.hpp"
#include "apps/report/listing.hpp"
#include "apps/report/reports.hpp"
#include "common/error.hpp"
#include "hwmodels/config/loader.hpp"
#include "kernels/user/launch_shape.hpp"
#include "sim/analysis/explain.hpp"
#include "sim/analysis/warp_view.hpp"
#include "sim/study/regression.hpp"
#include "sim/study/speedups.hpp"
#include "sim/study/sweep.hpp"
#include "traces/file/json_text.hpp"

namespace memwarp {
namespace {

void check_reports(const SmallFlags& flags, const std::vector<std::string>& inputs) {
  check_destinations({flags.reports.json, flags.reports.csv, flags.reports.html}, inputs);
}

WarpIndexing indexing_of(const SmallFlags& flags) {
  const FileLaunch launch{.block = flags.block};
  WarpIndexing indexing{flags.subject, flags.bytes, flags.offset, LaunchSizes(launch).block(), flags.warp};
  for (const std::string& define : flags.defines) {
    const auto [name, text] = parse_assignment(define, "-D");
    if (!parse_integer(text)) throw InputError("-D {}: the value must be a whole number", define);
    indexing.constants[name] = *parse_integer(text);
  }
  return indexing;
}

}  // namespace

std::vector<Assignment> config_settings(const std::vector<std::string>& settings) {
  std::vector<Assignment> overrides;
  for (const std::string& text : settings) {
    const auto setting = as_config_setting(parse_assignment(text, "--set"));
    if (!setting) throw InputError("--set '{}': only keys that start with 'gpu.' can be set here", text);
    overrides.push_back(*setting);
  }
  return overrides;
}

Answer explain_command(const SmallFlags& flags) {
  const GpuConfig config = load_gpu(flags.gpu, config_settings(flags.settings));
  check_reports(flags, {});
  nlohmann::ordered_json view{
      {"schema", kResultsSchema}, {"expression", flags.subject}, {"gpu", config.name}};
  view.update(warp_view(evaluate_indexing(indexing_of(flags)),
                        flags.space == "shared" ? Space::kShared : Space::kGlobal, config));
  std::vector<std::string> failures;
  for (const std::string& text : flags.requirements) {
    const Requirement requirement(
        text, {"requests", "sectors", "lines", "wavefronts", "bank_conflicts", "efficiency_pct"});
    if (const double value = view[requirement.name()]; !requirement.holds(value))
      failures.push_back(fmt::format("'{}' does not hold: the access gives {:.12g}", text, value));
  }
  for (const std::string& condition : flags.lane_conditions) {
    if (const auto lane = first_lane_breaking(indexing_of(flags), condition))
      failures.push_back(fmt::format("'{}' does not hold for lane {}", condition, *lane));
  }
  Answer answer{.destinations = flags.reports,
                .text = [view] { return warp_text(view["expression"], view); },
                .json = [view] { return json_text(view) + "\n"; },
                .html = [view] { return html_page(view); }};
  answer.add_failures(failures);
  return answer;
}

Answer compressibility_command(const SmallFlags& flags) {
  const GpuConfig config = load_gpu(flags.gpu, config_settings(flags.settings));
  check_reports(flags, {flags.subject});
  const Compressibility result =
      judge_compressibility(flags.subject, flags.tensors, config, flags.exact, thread_count(flags.threads));
  Answer answer{.destinations = flags.reports,
                .text = [result, exact = flags.exact] { return compressibility_text(result, exact); },
                .json = [result] { return compressibility_json(result); },
                .csv = [result] { return compressibility_csv(result); }};
  for (const std::string& warning : result.warnings) answer.messages.emplace_back("warning", warning);
  return answer;
}

Answer merge_command(const SmallFlags& flags) {
  const std::vector<Requirement> requirements(flags.requirements.begin(), flags.requirements.end());
  if (std::ranges::any_of(requirements, &Requirement::counts_advice))
    throw InputError("--require advice_count: a shard may hold no advice. Require it of each shard instead");
  check_reports(flags, flags.files);
  Results results = merge_shards(flags.files);
  const auto lacks_search = [](const RunResult& run) { return run.error.empty() && !run.hazards_searched; };
  if (std::ranges::count(requirements, "hazard_count", &Requirement::name) != 0 &&
      std::ranges::any_of(results.runs, lacks_search))
    throw InputError("--require hazard_count: these shards were made without a search for hazards");
  add_speedups(results);
  return Answer::of(std::move(results), flags.reports, comparison_report, requirements);
}

Answer diff_command(const SmallFlags& flags) {
  check_reports(flags, flags.files);
  const Results before = load_results(flags.files.front());
  const Results after = load_results(flags.files.back());
  const std::vector<Difference> differences = compare_results(before, after);
  if (std::ranges::none_of(
          differences, [](const Difference& one) { return one.before != nullptr && one.after != nullptr; }))
    throw InputError(
        "no run of {} has a partner in {}. diff pairs runs by their GPU, their case and the keys of their "
        "sweep",
        flags.files.back(), flags.files.front());
  const std::vector<std::string> failures =
      flags.max_slowdown ? slowdowns(differences, *flags.max_slowdown) : std::vector<std::string>{};
  // The differences point into the results, so their reports cannot wait.
  Answer answer{.destinations = flags.reports,
                .text = [text = difference_text(differences)] { return text; },
                .json = [json = difference_json(differences, failures)] { return json; }};
  answer.add_failures(failures);
  return answer;
}

Answer list_command(const SmallFlags& flags) {
  Answer answer{.destinations = flags.reports, .json = json_listing};
  if (flags.reports.json.empty()) answer.text = [topic = flags.subject] { return text_listing(topic); };
  return answer;
}

}  // namespace memwarp
