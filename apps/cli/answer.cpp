#include "apps/cli/answer.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <memory>
#include <set>

#include "apps/cli/terminal.hpp"
#include "apps/report/reports.hpp"
#include "sim/advice/users_line.hpp"
#include "sim/study/speedups.hpp"

namespace memwarp {
namespace {

/// Of a point that did not run, the reason is given once.
void add_failed_checks(const RunResult& run, const std::vector<Requirement>& requirements,
                       const std::string& point, std::vector<std::string>& failures) {
  if (run.check == "failed")
    failures.push_back(fmt::format("the output check of {} on {}{}{}: {}", run.workload, run.gpu,
                                   point.empty() ? "" : " at ", point, run.check_message));
  if (run.hardware && run.hardware->check == "failed") {
    failures.push_back(fmt::format("the output check of {} on the {}: {}", run.workload, run.hardware->device,
                                   run.hardware->check_message));
  }
  for (const Requirement& requirement : requirements) {
    std::ranges::move(requirement.violations(run, point), std::back_inserter(failures));
    if (!run.was_timed()) return;
  }
}

void add_problems(const Results& results, const std::vector<Requirement>& requirements, Answer& answer) {
  std::set<std::string> shown;
  std::vector<std::string> failures;
  for (const RunResult& run : results.runs) {
    for (const std::string& warning : run.warnings) {
      if (shown.insert(warning).second) answer.messages.emplace_back("warning", warning);
    }
    if (run.faulted) {
      answer.messages.emplace_back("kernel fault", run.error);
      answer.status = kKernelFaulted;
    }
    for (const Hazard& hazard : run.hazards) {
      const std::string text = fmt::format("hazard ({}) at {}", hazard.kind, hazard.places());
      if (shown.insert(text).second) failures.push_back(text);
    }
    add_failed_checks(run, requirements, point_name(run, results.header), failures);
  }
  answer.add_failures(failures);
}

}  // namespace

Answer Answer::of(Results results, const ReportFlags& destinations,
                  std::function<std::string(const Results&)> text,
                  const std::vector<Requirement>& requirements) {
  for (RunResult& run : results.runs) {
    for (Advice& advice : run.advice) point_at_users_line(advice, run.workload);
  }
  const auto kept = std::make_shared<const Results>(std::move(results));
  Answer answer{.destinations = destinations,
                .text = [kept, text = std::move(text)] { return text(*kept); },
                .json = [kept] { return json_report(*kept); },
                .csv = [kept] { return csv_report(kept->runs); },
                .html = [kept] { return html_report(*kept); }};
  add_problems(*kept, requirements, answer);
  return answer;
}

void Answer::add_failures(const std::vector<std::string>& failures) {
  for (const std::string& failure : failures) messages.emplace_back("failed", failure);
  if (!failures.empty()) status = std::max(status, kCheckFailed);
}

void Answer::write_reports(bool to_standard_output) const {
  const auto write = [&](const std::string& place, const Report& report) {
    if (report && !place.empty() && (to_standard_output || place != "-")) write_output(place, report());
  };
  write(destinations.json, json);
  write(destinations.csv, csv);
  write(destinations.html, html);
  if (!destinations.takes_standard_output()) write("-", text);
  if (once_written) once_written();
}

ExitStatus Answer::show() const {
  write_reports(true);
  for (const auto& [severity, message] : messages) print_message(severity, message);
  return status;
}

}  // namespace memwarp
