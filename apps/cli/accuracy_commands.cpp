#include "apps/cli/accuracy_commands.hpp"

#include "apps/cli/small_commands.hpp"
#include "apps/cli/terminal.hpp"
#include "apps/report/validation_report.hpp"
#include "common/error.hpp"
#include "hwmodels/config/loader.hpp"
#include "validation/calibrate.hpp"

namespace memwarp {
namespace {

std::vector<std::string> names_in(const std::vector<std::string>& flags) {
  return flags.empty() ? flags : split(join(flags, ","), ',');
}

std::vector<Measurement> chosen_measurements(const AccuracyFlags& flags) {
  std::vector<Measurement> rows =
      flags.folder.empty() ? builtin_measurements() : load_measurements(flags.folder);
  std::vector<std::string> known;
  for (const Probe& probe : all_probes()) known.push_back(probe.name);
  const std::vector<std::string> wanted = names_in(flags.probes);
  for (const std::string& name : wanted) {
    if (std::ranges::count(known, name) == 0)
      throw InputError("unknown probe '{}'{}. There are: {}", name, suggest(name, known), join(known));
  }
  std::erase_if(rows, [&](const Measurement& row) {
    return !wanted.empty() && std::ranges::count(wanted, row.probe->name) == 0;
  });
  return rows;
}

std::vector<std::string> gpus_in(const std::vector<Measurement>& rows) {
  std::vector<std::string> names;
  for (const Measurement& row : rows) {
    if (std::ranges::count(names, row.gpu) == 0) names.push_back(row.gpu);
  }
  return names;
}

std::vector<GpuConfig> load_configs(const AccuracyFlags& flags, const std::vector<Measurement>& rows) {
  std::vector<GpuConfig> configs;
  for (const std::string& name : flags.gpus.empty() ? gpus_in(rows) : names_in(flags.gpus))
    configs.push_back(load_gpu(name, config_settings(flags.settings)));
  if (configs.empty()) throw InputError("there are no measurements of the chosen probes");
  return configs;
}

std::vector<ConfiguredRow> rows_for(const GpuConfig& config, const AccuracyFlags& flags,
                                    const std::vector<Measurement>& rows) {
  const std::string name = lower_case(flags.rows_of.empty() ? config.name : flags.rows_of);
  std::vector<ConfiguredRow> own;
  for (const Measurement& row : rows) {
    if (row.gpu == name) own.emplace_back(&config, &row);
  }
  if (own.empty())
    throw InputError("there are no measurements of '{}', only of {}. --rows-of names the ones to use", name,
                     join(gpus_in(rows)));
  return own;
}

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
  if (flags.folder.empty()) return files;
  for (const Probe& probe : all_probes()) files.push_back(fs::path(flags.folder) / (probe.name + ".csv"));
  return files;
}

Workers workers_for(const AccuracyFlags& flags, ProgressBar& bar) {
  return {thread_count(flags.threads), [&bar](double share) { bar.update(share); }};
}

}  // namespace

ExitStatus validate_command(const AccuracyFlags& flags) {
  constexpr size_t kMaxPointsShown = 200;
  const std::vector<Measurement> rows = chosen_measurements(flags);
  std::vector<GpuConfig> configs = load_configs(flags, rows);
  check_destinations({flags.json, flags.csv, flags.html}, tables_and_configs(flags));
  std::vector<ConfiguredRow> jobs;
  for (const GpuConfig& config : configs)
    std::ranges::copy(rows_for(config, flags, rows), std::back_inserter(jobs));
  tell_apart(configs, names_in(flags.gpus));

  std::vector<Comparison> comparisons;
  {
    ProgressBar bar;
    comparisons = compare(jobs, workers_for(flags, bar));
  }
  if (!flags.json.empty()) write_output(flags.json, validation_json(comparisons));
  if (!flags.csv.empty()) write_output(flags.csv, validation_csv(comparisons));
  if (!flags.html.empty()) write_output(flags.html, validation_html(comparisons));
  if (flags.json != "-" && flags.csv != "-" && flags.html != "-")
    write_output("-", validation_text(comparisons, comparisons.size() <= kMaxPointsShown));

  ExitStatus status = kDone;
  for (const ErrorSummary& summary : summarise(comparisons)) {
    if (!flags.max_error_pct || 100 * summary.mean <= *flags.max_error_pct) continue;
    print_message("failed", fmt::format("the mean error of {} on {} is {:.1f}%", summary.probe->name,
                                        summary.gpu, 100 * summary.mean));
    status = kCheckFailed;
  }
  return status;
}

ExitStatus calibrate_command(const AccuracyFlags& flags) {
  const std::vector<Measurement> rows = chosen_measurements(flags);
  if (names_in(flags.gpus).size() != 1) throw InputError("calibrate needs one --gpu to start from");
  const GpuConfig start = load_configs(flags, rows).front();
  std::string base = names_in(flags.gpus).front();
  const bool is_file = !is_builtin_config(base);
  check_destinations({flags.output, flags.json}, tables_and_configs(flags));
  if (is_file)
    base = flags.output == "-" ? fs::absolute(base)
                               : fs::relative(base, fs::absolute(flags.output).parent_path());
  std::vector<const Measurement*> own;
  for (const auto& [config, row] : rows_for(start, flags, rows)) own.push_back(row);

  Calibration calibration;
  {
    ProgressBar bar;
    calibration = calibrate(start, own, workers_for(flags, bar));
  }
  write_output(flags.output, calibration_yaml(calibration, base, config_settings(flags.settings)));
  if (!flags.json.empty()) write_output(flags.json, validation_json(calibration.comparisons));
  if (flags.output != "-" && flags.json != "-") write_output("-", calibration_text(calibration));
  return kDone;
}

}  // namespace memwarp
