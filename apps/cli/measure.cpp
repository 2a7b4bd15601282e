#include "apps/cli/measure.hpp"

#include "apps/cli/terminal.hpp"
#include "common/error.hpp"
#include "hwmodels/config/loader.hpp"
#include "sim/analysis/metrics.hpp"
#include "validation/hardware/probe_runs.hpp"
#include "validation/hardware/suite_runs.hpp"
#include "validation/hardware/workload_run.hpp"

namespace memwarp {
namespace {

constexpr const char* kHostLimitedWarning =
    "the host could not queue all launches ahead of the GPU, so short ones may be timed too long";

std::string config_for(const Device& device, const SimulateFlags& flags) {
  if (flags.gpus.size() > 1 || (!flags.gpus.empty() && flags.gpus.front().find(',') != std::string::npos))
    throw InputError("measure takes one --gpu");
  std::string name = flags.gpus.empty() ? builtin_gpu_for(device) : flags.gpus.front();
  if (name.empty())
    throw InputError("no built-in config is of the {}. Give --gpu a YAML file with its data sheet",
                     device.name);
  return name;
}

std::string without_profile(const InputError& error) {
  return fmt::format("there are no counters, and cold times are from CUDA events. {}", error.what());
}

/// Returns whether it could.
bool profile_cases(const std::string& config, std::vector<SuiteCase>& cases) {
  std::vector<std::string> arguments{"measure", "suite", "--gpu", config, "--launch-only"};
  for (const SuiteCase& one : cases) arguments.insert(arguments.end(), {"--case", one.id});
  try {
    apply_suite_profile(profile_this_program(arguments, suite_metrics()), cases);
    return true;
  } catch (const InputError& error) {
    print_message("warning", without_profile(error));
    return false;
  }
}

/// Writes the tables that `calibrate` and `validate` read.
class TableWriter {
 public:
  TableWriter(Device& device, std::string config, fs::path folder)
      : device_(&device),
        stopwatch_(device),
        config_(std::move(config)),
        gpu_(lower_case(load_gpu(config_).name)),
        folder_(std::move(folder)) {
    std::error_code ignored;
    fs::create_directories(folder_, ignored);
    require_writable(folder_ / "stream.csv");
  }

  void write_probes() {
    const ProbeTables tables = measure_probes(*device_, stopwatch_, gpu_);
    for (const Probe& probe : all_probes()) {
      if (std::ranges::count(tables.rows, &probe, &Measurement::probe) != 0)
        write(probe.name + ".csv", fmt::format("with its SMs at {:.0f} MHz", tables.sm_clock_mhz),
              format_table(probe, tables.rows));
    }
    write_output(
        "-", fmt::format("{} points from the {}. To fit a config to them:\n  memwarp calibrate {} "
                         "--gpu {} --set gpu.sm.clock_mhz={:.0f} --output fitted.yaml\n",
                         tables.rows.size(), device_->name, folder_.string(), config_, tables.sm_clock_mhz));
  }

  void write_cases(const std::vector<SuiteCase>& chosen) {
    MeasuredSuite measured = time_cases(chosen);
    for (const std::string& reason : measured.left_out) print_message("warning", "left out " + reason);
    if (measured.cases.empty()) throw InputError("the {} can run none of the chosen cases", device_->name);
    const bool is_profiled = profile_cases(config_, measured.cases);
    // An earlier run's counters would be taken for this one's, so the table is written even if it is empty.
    write("counters.csv", is_profiled ? "by Nsight Compute" : "with no profiler",
          format_counters(measured.cases));
    write("times.csv",
          is_profiled ? "with cold times from Nsight Compute" : "with cold times from CUDA events",
          format_times(measured.cases));
    write_output(
        "-",
        fmt::format("{} of {} cases. To compare a config with them:\n  memwarp validate {} --gpu CONFIG\n",
                    measured.cases.size(), chosen.size(), folder_.string()));
  }

  bool was_host_limited() const { return stopwatch_.was_host_limited(); }

 private:
  MeasuredSuite time_cases(const std::vector<SuiteCase>& chosen) {
    ProgressBar bar;
    return measure_cases(*device_, stopwatch_, chosen, gpu_, [&](double share) { bar.update(share); });
  }

  void write(const std::string& name, const std::string& how, const std::string& table) const {
    write_file(folder_ / name,
               fmt::format("# Measured by 'memwarp measure' on the {}, {}.\n{}", device_->name, how, table));
  }

  Device* device_;
  Stopwatch stopwatch_;
  std::string config_;
  std::string gpu_;
  fs::path folder_;
};

ExitStatus measure_tables(Device& device, const std::string& config, const std::string& subject,
                          const MeasureFlags& own) {
  const std::vector<SuiteCase> cases = choose_cases(builtin_cases(), own.cases);
  if (own.launch_only && subject == "suite") {
    launch_cases(device, cases);
    return kDone;
  }
  if (own.output.empty()) throw InputError("measure {} needs --output FOLDER", subject);
  TableWriter writer(device, config, own.output);
  if (!own.cases.narrows()) writer.write_probes();
  if (subject == "suite") writer.write_cases(cases);
  if (writer.was_host_limited()) print_message("warning", kHostLimitedWarning);
  return kDone;
}

/// Runs this command again under Nsight Compute, only to make the launches. Its durations are the cold time.
void add_profile(std::vector<std::string> command_line, RunResult& run) {
  std::vector<std::string> metrics;
  for (const Metric& metric : all_metrics()) {
    // No GPU that it profiles has an L3.
    if (!metric.name.starts_with("l3__")) metrics.push_back(metric.name);
  }
  command_line.emplace_back("--launch-only");
  try {
    attach_profile(profile_this_program(command_line, metrics), "ncu's output", run);
  } catch (const InputError& error) {
    run.warnings.push_back(without_profile(error));
    return;
  }
  double total_ns = 0;
  for (const LaunchResult& launch : run.launches) {
    const auto duration =
        std::ranges::find(launch.measured, kDurationMetric, &MetricValues::value_type::first);
    if (duration == launch.measured.end()) return;
    total_ns += duration->second;
  }
  run.hardware->time_us = total_ns / 1000;
  run.hardware->timed_by = "profiler";
}

void add_hardware_runs(Device& device, const Plan& plan, bool with_checks, RunResult& cold, RunResult& warm) {
  Stopwatch stopwatch(device);
  DeviceWorkload workload(device, resolve_workload(plan), with_checks);
  const std::optional<std::string> fault = workload.run_and_check();
  const std::string check = !fault ? "none" : fault->empty() ? "passed" : "failed";
  const std::map<std::string, bool> granted = workload.compression_granted();
  cold.hardware = HardwareRun{device.name, check,    fault.value_or(""),     workload.cold_time_us(stopwatch),
                              granted,     "events", cold.launches_time_us()};
  warm.hardware = HardwareRun{device.name,
                              "none",
                              "",
                              workload.warm_time_us(stopwatch),
                              granted,
                              "events",
                              warm.time_us + make_job(plan, 0).config.launch.gap_ns / 1000};
  for (const auto& [name, is_granted] : granted) {
    if (!is_granted)
      cold.warnings.push_back(fmt::format("the {} did not grant compression for '{}'", device.name, name));
  }
  if (stopwatch.was_host_limited()) warm.warnings.emplace_back(kHostLimitedWarning);
}

}  // namespace

ExitStatus measure(const SimulateFlags& flags, const MeasureFlags& own) {
  if (own.cases.narrows() && flags.subject != "suite")
    throw InputError("--suite, --family, --case and --quick choose among the cases of 'measure suite'");
  Device device;
  const std::string config = config_for(device, flags);
  if (flags.subject == "probes" || flags.subject == "suite")
    return measure_tables(device, config, flags.subject, own);

  SimulateFlags simulated = flags;
  simulated.gpus = {config};
  const Plan plan = make_plan(simulated);
  if (own.launch_only) {
    DeviceWorkload(device, resolve_workload(plan), false).run_and_check();
    return kDone;
  }
  return simulate(
             simulated,
             [&](std::vector<RunResult>& runs) {
               // The simulation has come first, so a kernel that faults never reaches the GPU.
               runs.push_back(
                   run_plan(
                       plan,
                       {.warm = true, .exact = flags.exact, .check = false, .max_steps = flags.max_steps}, 1)
                       .front());
               add_hardware_runs(device, plan, !flags.no_check, runs.front(), runs.back());
               add_profile(own.command_line, runs.front());
             })
      .show();
}

}  // namespace memwarp
