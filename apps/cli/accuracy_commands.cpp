#include "apps/cli/accuracy_commands.hpp"

#include "apps/cli/small_commands.hpp"
#include "apps/cli/terminal.hpp"
#include "apps/report/suite_report.hpp"
#include "apps/report/validation_report.hpp"
#include "common/error.hpp"
#include "hwmodels/config/loader.hpp"
#include "validation/calibrate.hpp"

namespace memwarp {
namespace {

std::vector<std::string> names_in(const std::vector<std::string>& flags) {
  return flags.empty() ? flags : split(join(flags, ","), ',');
}

/// The rows that a command line chooses, of every GPU.
struct ChosenRows {
  std::vector<Measurement> points;
  std::vector<SuiteCase> cases;

  std::vector<std::string> gpus() const {
    std::vector<std::string> names;
    const auto add = [&](const std::string& name) {
      if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
    };
    for (const Measurement& row : points) add(row.gpu);
    for (const SuiteCase& one : cases) add(one.gpu);
    return names;
  }
};

std::vector<std::string> table_names() {
  std::vector<std::string> names(kSuiteTables.begin(), kSuiteTables.end());
  for (const Probe& probe : all_probes()) names.push_back(probe.name + ".csv");
  return names;
}

void keep_probes(std::vector<Measurement>& rows, const std::vector<std::string>& wanted) {
  std::vector<std::string> known;
  for (const Probe& probe : all_probes()) known.push_back(probe.name);
  for (const std::string& name : wanted) {
    if (std::ranges::count(known, name) == 0)
      throw InputError("unknown probe '{}'{}. There are: {}", name, suggest(name, known), join(known));
  }
  std::erase_if(rows,
                [&](const Measurement& row) { return std::ranges::count(wanted, row.probe->name) == 0; });
}

/// A command that names nothing should be done in a minute or so.
bool defaults_to_quick(const AccuracyFlags& flags) {
  return flags.folder.empty() && flags.gpus.empty() && flags.probes.empty() && !flags.cases.narrows();
}

/// Choosing among the points leaves out the cases, and the other way round, unless both are chosen among.
ChosenRows chosen_rows(const AccuracyFlags& flags) {
  ChosenRows rows;
  rows.points = flags.folder.empty() ? builtin_measurements() : load_measurements(flags.folder);
  rows.cases = flags.folder.empty() ? builtin_cases() : load_cases(flags.folder);
  if (rows.points.empty() && rows.cases.empty())
    throw InputError("{}: no measurements found. Expected a folder with some of {}", flags.folder,
                     join(table_names()));
  if (!flags.probes.empty() || flags.cases.narrows()) keep_probes(rows.points, names_in(flags.probes));
  if (!flags.probes.empty() && !flags.cases.narrows()) rows.cases.clear();
  rows.cases =
      choose_cases(std::move(rows.cases), defaults_to_quick(flags) ? CaseChoice{.quick = true} : flags.cases);
  if (rows.points.empty() && rows.cases.empty())
    throw InputError("there are no measurements of what was chosen");
  return rows;
}

std::vector<GpuConfig> load_configs(const AccuracyFlags& flags, const ChosenRows& rows) {
  std::vector<GpuConfig> configs;
  for (const std::string& name : flags.gpus.empty() ? rows.gpus() : names_in(flags.gpus))
    configs.push_back(load_gpu(name, config_settings(flags.settings)));
  if (configs.empty())
    throw InputError("{}: times.csv has no column 'gpu', so --gpu must say which was measured", flags.folder);
  return configs;
}

struct ValidationJobs {
  std::vector<ConfiguredRow> points;
  std::vector<ConfiguredCase> cases;

  void add(const GpuConfig& config, const AccuracyFlags& flags, const ChosenRows& rows) {
    const std::string name = lower_case(flags.rows_of.empty() ? config.name : flags.rows_of);
    const size_t before = points.size() + cases.size();
    for (const Measurement& row : rows.points) {
      if (row.gpu == name) points.emplace_back(&config, &row);
    }
    for (const SuiteCase& one : rows.cases) {
      if (one.gpu == name || one.gpu.empty()) cases.emplace_back(&config, &one);
    }
    if (points.size() + cases.size() == before)
      throw InputError("there are no measurements of '{}', only of {}. --rows-of names the ones to use", name,
                       join(rows.gpus()));
  }
};

/// A fitted config keeps its base's name, and reports go by name. Namesakes take the ones that they were
/// given by.
void tell_apart(std::vector<GpuConfig>& configs, const std::vector<std::string>& given) {
  std::map<std::string, int> uses;
  for (const GpuConfig& config : configs) ++uses[config.name];
  for (size_t index = 0; index < given.size(); ++index) {
    if (uses[configs[index].name] > 1) configs[index].name = given[index];
  }
}

std::vector<std::string> tables_and_configs(const AccuracyFlags& flags) {
  std::vector<std::string> files = names_in(flags.gpus);
  std::erase_if(files, is_builtin_config);
  files.insert(files.end(), flags.saved_results.begin(), flags.saved_results.end());
  if (flags.folder.empty()) return files;
  for (const std::string& name : table_names()) files.push_back(fs::path(flags.folder) / name);
  return files;
}

Workers workers_for(const AccuracyFlags& flags, ProgressBar& bar) {
  return {thread_count(flags.threads), [&bar](double share) { bar.update(share); }};
}

Validation simulate_chosen(const AccuracyFlags& flags) {
  const ChosenRows rows = chosen_rows(flags);
  std::vector<GpuConfig> configs = load_configs(flags, rows);
  ValidationJobs jobs;
  for (const GpuConfig& config : configs) jobs.add(config, flags, rows);
  tell_apart(configs, names_in(flags.gpus));
  if (jobs.cases.empty() && !(flags.plot.empty() && flags.ranges.empty()))
    throw InputError("--plot and --ranges are of the suite's cases, and none was chosen");
  if (defaults_to_quick(flags))
    print_message("note",
                  "of the suite, this runs only the quick cases. 'validate --gpu h100' runs them all");

  Validation validation;
  {
    ProgressBar bar;
    validation.cases = simulate_cases(jobs.cases, workers_for(flags, bar));
  }
  ProgressBar bar;
  validation.points = compare(jobs.points, workers_for(flags, bar));
  return validation;
}

/// A later file's result of a case replaces an earlier one's.
Validation load_saved(const std::vector<std::string>& files) {
  Validation validation;
  for (const std::string& file : files) {
    for (CaseResult& result : load_case_results(file)) {
      std::erase_if(validation.cases, [&](const CaseResult& earlier) {
        return earlier.gpu == result.gpu && earlier.id == result.id;
      });
      validation.cases.push_back(std::move(result));
    }
  }
  return validation;
}

/// Returns the check on them, as text.
std::string write_ranges(const std::string& destination, const std::vector<CaseResult>& cases) {
  const std::vector<DerivedRanges> ranges = derive_ranges(cases);
  std::vector<TimeErrors> errors(ranges.size());
  std::ranges::transform(ranges, errors.begin(), &DerivedRanges::errors);
  write_output(destination, format_time_errors(errors));
  return ranges_text(ranges);
}

std::vector<std::string> validation_failures(const Validation& validation,
                                             std::optional<double> max_error_pct) {
  std::vector<std::string> failures;
  const auto test = [&](const std::string& what, const std::string& gpu, double mean) {
    if (max_error_pct && 100 * mean > *max_error_pct)
      failures.push_back(fmt::format("the mean error of {} on {} is {:.1f}%", what, gpu, 100 * mean));
  };
  for (const ErrorSummary& summary : summarise(validation.points))
    test(summary.probe->name, summary.gpu, summary.mean);
  for (const SuiteSummary& summary : summarise_suites(validation.cases)) {
    for (const SuiteSummary::Errors& errors : summary.errors) {
      if (errors.quantity.is_time())
        test(fmt::format("{} ({})", summary.suite, errors.quantity.title), summary.gpu, errors.mean);
    }
  }
  for (const CaseResult& result : validation.cases) {
    if (!result.error.empty())
      failures.push_back(
          fmt::format("{} did not run on {}, and is in no figure. {}", result.id, result.gpu, result.error));
  }
  return failures;
}

}  // namespace

ExitStatus validate_command(const AccuracyFlags& flags) {
  constexpr size_t kMaxPointsShown = 200;
  const ReportFlags& reports = flags.reports;
  check_destinations({reports.json, reports.csv, reports.html, flags.plot, flags.ranges},
                     tables_and_configs(flags));
  const Validation validation =
      flags.saved_results.empty() ? simulate_chosen(flags) : load_saved(flags.saved_results);
  if (!reports.json.empty()) write_output(reports.json, validation_json(validation));
  if (!reports.csv.empty()) write_output(reports.csv, validation_csv(validation));
  if (!reports.html.empty()) write_output(reports.html, validation_html(validation));
  if (!flags.plot.empty()) write_output(flags.plot, suite_plot(validation.cases));
  const bool prints = !reports.takes_standard_output() && flags.plot != "-" && flags.ranges != "-";
  if (prints) write_output("-", validation_text(validation, validation.points.size() <= kMaxPointsShown));
  if (!flags.ranges.empty()) {
    const std::string check = write_ranges(flags.ranges, validation.cases);
    if (prints) write_output("-", check);
  }
  Answer verdict;
  verdict.add_failures(validation_failures(validation, flags.max_error_pct));
  return verdict.show();
}

ExitStatus calibrate_command(const AccuracyFlags& flags) {
  ChosenRows rows = chosen_rows(flags);
  rows.cases.clear();
  if (rows.points.empty())
    throw InputError("{}: calibrate fits to the probes' tables, and there are none", flags.folder);
  if (names_in(flags.gpus).size() != 1) throw InputError("calibrate needs one --gpu to start from");
  const GpuConfig start = load_configs(flags, rows).front();
  std::string base = names_in(flags.gpus).front();
  const bool is_file = !is_builtin_config(base);
  check_destinations({flags.output, flags.reports.json}, tables_and_configs(flags));
  if (is_file)
    base = flags.output == "-" ? fs::absolute(base)
                               : fs::relative(base, fs::absolute(flags.output).parent_path());
  std::vector<const Measurement*> own;
  ValidationJobs jobs;
  jobs.add(start, flags, rows);
  own.reserve(jobs.points.size());
  for (const auto& [config, row] : jobs.points) own.push_back(row);

  Calibration calibration;
  {
    ProgressBar bar;
    calibration = calibrate(start, own, workers_for(flags, bar));
  }
  write_output(flags.output, calibration_yaml(calibration, base, config_settings(flags.settings)));
  if (!flags.reports.json.empty())
    write_output(flags.reports.json, validation_json({calibration.comparisons}));
  if (flags.output != "-" && flags.reports.json != "-") write_output("-", calibration_text(calibration));
  return kDone;
}

}  // namespace memwarp
