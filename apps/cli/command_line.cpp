#include "apps/cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <cmath>
#include <sstream>

#include "apps/cli/accuracy_commands.hpp"
#include "apps/cli/exec.hpp"
#include "apps/cli/installation.hpp"
#include "apps/cli/measure.hpp"
#include "apps/cli/number_flag.hpp"
#include "apps/cli/small_commands.hpp"
#include "apps/cli/terminal.hpp"
#include "apps/cli/tune_command.hpp"
#include "common/error.hpp"

namespace memwarp {
namespace {

using Command = SimulateFlags::Command;

/// A flag that may be given many times, with one value each time.
CLI::Option* add_repeatable(CLI::App& app, const std::string& name, std::vector<std::string>& values,
                            const std::string& form, const std::string& help) {
  return app.add_option(name, values, help)->type_name(form)->allow_extra_args(false)->take_all();
}

void add_report_flags(CLI::App& app, ReportFlags& flags,
                      std::initializer_list<std::string_view> kinds = {"json", "csv", "html"}) {
  const std::map<std::string_view, std::pair<std::string*, const char*>> all{
      {"json", {&flags.json, "JSON"}}, {"csv", {&flags.csv, "CSV"}}, {"html", {&flags.html, "one page"}}};
  for (const std::string_view kind : kinds)
    app.add_option(fmt::format("--{}", kind), *all.at(kind).first,
                   fmt::format("Write the report as {}; - is standard output", all.at(kind).second))
        ->type_name("FILE");
}

void add_threads_flag(CLI::App& app, int& threads) {
  add_whole_flag(app, "--threads", threads, "Worker threads. Results do not depend on it", 1, 1024);
}

void add_require_flag(CLI::App& app, std::vector<std::string>& requirements) {
  add_repeatable(app, "--require", requirements, "METRIC<=VALUE",
                 "Exit with 1 unless this holds; also >= and ==");
}

void add_analysis_flags(CLI::App& app, SimulateFlags& flags) {
  add_repeatable(app, "--compressible", flags.compressible, "NAME[,NAME]",
                 "Request inline compression for these buffers, or for all");
  app.add_flag("--compare-compression", flags.compare_compression,
               "Time the same trace with and without compression");
  app.add_flag_function(
      "--advice,!--no-advice", [&flags](int64_t sum) { flags.advice = sum > 0; },
      "Look for faults, and time the launch without each. Default: only for a single run");
  app.add_option("--timeline", flags.timeline, "Write a timeline that Perfetto opens")->type_name("FILE");
}

void add_sweep_flags(CLI::App& app, SimulateFlags& flags) {
  app.add_option("--shard", flags.shard, "Run every N-th point, for 'merge' to join")->type_name("I/N");
  app.add_flag("--fresh", flags.fresh, "Do not resume from the points of an interrupted run");
}

void add_simulation_flags(CLI::App& app, SimulateFlags& flags) {
  add_repeatable(app, "--gpu", flags.gpus, "G[,G...]", "Built-in names or YAML files. Default: rtx4090");
  add_repeatable(app, "--set", flags.settings, "KEY=VALUE",
                 "A workload parameter, or with the prefix 'gpu.' a config key");
  app.add_option("--cache", flags.cache,
                 "cold empties the caches before each launch; warm is launching back to back")
      ->check(CLI::IsMember({"cold", "warm"}));
  add_report_flags(app, flags.reports);
  add_require_flag(app, flags.requirements);
  add_threads_flag(app, flags.threads);
  app.add_flag("--exact", flags.exact, "Time every block, with no sampling");
  app.add_flag("--no-check", flags.no_check, "Skip the output check, and the work that only it needs");
}

void add_execution_flags(CLI::App& app, SimulateFlags& flags) {
  app.add_option("--save-trace", flags.trace, "Keep the trace; of the first GPU, if there are several")
      ->type_name("FILE");
  app.add_option("--trace-format", flags.trace_format, "The format of --save-trace")
      ->check(CLI::IsMember({"native", "accel-sim"}));
  app.add_flag("--no-hazards", flags.no_hazards, "Do not look for races, missing waits and the like");
  add_whole_flag<uint64_t>(app, "--max-steps", flags.max_steps,
                           "Warp instructions after which a block counts as an endless loop", 1)
      ->default_str(std::to_string(flags.max_steps));
}

void add_launch_flags(CLI::App& app, FileLaunch& launch) {
  const std::string group = "Launching a .cu or .ptx file";
  const auto add = [&](const std::string& name, auto& value, const std::string& form,
                       const std::string& help) {
    if constexpr (std::is_same_v<decltype(value), std::vector<std::string>&>) {
      return add_repeatable(app, name, value, form, help)->group(group);
    } else {
      return app.add_option(name, value, help)->type_name(form)->group(group);
    }
  };
  add("--kernel", launch.kernel, "NAME",
      "As in the source, such as 'scale<float, 4>'. Optional if there is only one");
  add("--grid", launch.grid, "X[,Y[,Z]]", "Blocks");
  add("--block", launch.block, "X[,Y[,Z]]", "Threads per block");
  add("--cluster", launch.cluster, "X[,Y[,Z]]", "Blocks per cluster");
  add("--arg", launch.arguments, "NAME=SPEC",
      "For each parameter in order: TYPE:VALUE, TYPE[COUNT], TYPE[COUNT]:FILL, @FILE.npy or null");
  add("--shared", launch.shared, "BYTES", "Dynamic shared memory");
  add("--carveout", launch.carveout, "PERCENT", "The preferred shared-memory carve-out");
  add("--max-registers", launch.max_registers, "N", "Registers per thread, at most");
  add("-D", launch.defines, "NAME[=VALUE]", "Define a macro");
  add("-I", launch.include_folders, "FOLDER", "Look for headers here");
  add("--offset", launch.offsets, "NAME=BYTES", "Shift a buffer off its alignment");
  add("--dump", launch.dumps, "NAME=FILE.npy", "Save a buffer after the launch");
  add("--expect", launch.expectations, "NAME=FILE.npy", "Check a buffer after the launch");
  add_real_flag(app, "--tolerance", launch.tolerance, "For --expect on floats")
      ->type_name("RELATIVE")
      ->group(group);
}

void add_workload_flags(CLI::App& app, Command command, SimulateFlags& flags) {
  add_analysis_flags(app, flags);
  if (command != Command::kRun && command != Command::kTune) add_sweep_flags(app, flags);
  if (command != Command::kRun && command != Command::kReplay)
    app.add_flag("--same-work", flags.same_work,
                 "Compare all points, even those that seem to have solved different problems");
  if (command != Command::kReplay) add_execution_flags(app, flags);
  if (command != Command::kReplay && command != Command::kStudy) add_launch_flags(app, flags.launch);
}

void add_case_flags(CLI::App& app, CaseChoice& choice) {
  add_repeatable(app, "--suite", choice.suites, "S[,S...]", "Only the cases of these suites")->delimiter(',');
  add_repeatable(app, "--family", choice.families, "F[,F...]", "Only the cases of these families")
      ->delimiter(',');
  add_repeatable(app, "--case", choice.ids, "ID", "Only this case");
  app.add_flag("--quick", choice.quick, "Only a fixed few cases that are quick to simulate");
}

void add_validate_flags(CLI::App& app, AccuracyFlags& flags) {
  add_case_flags(app, flags.cases);
  add_report_flags(app, flags.reports, {"csv", "html"});
  app.add_option("--plot", flags.plot, "Plot the cases' predicted against their measured times")
      ->type_name("FILE.svg");
  app.add_option("--ranges", flags.ranges, "Derive the ranges that reports give, check them, and write them")
      ->type_name("FILE");
  add_real_flag(app, "--max-error", flags.max_error_pct,
                "Exit with 1 if the mean error of a table, or of a suite's times, is larger")
      ->type_name("PERCENT");
  CLI::Option* from = add_repeatable(app, "--from", flags.saved_results, "FILE.json",
                                     "Simulate nothing, and report the cases that --json saved");
  for (const char* other :
       {"folder", "--gpu", "--set", "--probe", "--rows-of", "--suite", "--family", "--case", "--quick"})
    from->excludes(app.get_option(other));
}

CLI::App* add_accuracy_command(CLI::App& app, const std::string& name, const std::string& help,
                               AccuracyFlags& flags) {
  CLI::App* command = app.add_subcommand(name, help);
  command->add_option("folder", flags.folder, "Tables of measurements. Default: the project's own");
  add_repeatable(*command, "--gpu", flags.gpus, "G[,G...]",
                 "Built-in names or YAML files. Default: those in the tables");
  add_repeatable(*command, "--set", flags.settings, "gpu.KEY=VALUE", "A config key");
  add_repeatable(*command, "--probe", flags.probes, "P[,P...]", "Use only these tables");
  command->add_option("--rows-of", flags.rows_of,
                      "Use the rows with this name in their gpu column. Default: the config's name");
  add_threads_flag(*command, flags.threads);
  add_report_flags(*command, flags.reports, {"json"});
  return command;
}

using Actions = std::map<const CLI::App*, std::function<Answer()>>;

void add_small_commands(CLI::App& app, SmallFlags& flags, Actions& actions) {
  const auto add = [&](const std::string& name, const std::string& help, Answer (*command)(const SmallFlags&),
                       bool takes_gpu) -> CLI::App& {
    CLI::App* subcommand = app.add_subcommand(name, help);
    actions[subcommand] = [&flags, command] { return command(flags); };
    if (!takes_gpu) return *subcommand;
    subcommand->add_option("--gpu", flags.gpu, "A built-in name or a YAML file")->capture_default_str();
    add_repeatable(*subcommand, "--set", flags.settings, "gpu.KEY=VALUE", "A config key");
    return *subcommand;
  };
  CLI::App& explain = add("explain", "Show one warp's access", explain_command, true);
  explain
      .add_option("expression", flags.subject,
                  "An element's index, over tid, lane and threadIdx, with C's operators")
      ->required();
  add_whole_flag(explain, "--bytes", flags.bytes, "Of an element", 1, 16)
      ->default_str(std::to_string(flags.bytes));
  explain.add_option("--space", flags.space, "Where the array is")
      ->check(CLI::IsMember({"global", "shared"}));
  explain.add_option("--block", flags.block, "Threads per block")
      ->type_name("X[,Y[,Z]]")
      ->capture_default_str();
  add_whole_flag<uint32_t>(explain, "--warp", flags.warp, "Which of the block's", 0, kWarpSize - 1);
  add_whole_flag<uint64_t>(explain, "--offset", flags.offset, "Bytes by which the array is off its alignment",
                           0, uint64_t{1} << 48);
  add_repeatable(explain, "-D", flags.defines, "NAME=VALUE", "Define a constant");
  add_require_flag(explain, flags.requirements);
  add_repeatable(explain, "--each-lane", flags.lane_conditions, "CONDITION",
                 "Exit with 1 unless this holds for every lane. 'index' is the lane's element");
  add_report_flags(explain, flags.reports, {"json", "html"});

  CLI::App& compressibility =
      add("compressibility", "Show how well a file's tensors compress", compressibility_command, true);
  compressibility.add_option("file", flags.subject, "safetensors, GGUF or .npy")->required();
  add_repeatable(compressibility, "--tensor", flags.tensors, "NAME", "Only this one");
  compressibility.add_flag("--exact", flags.exact, "Take every unit of a large tensor, and not a sample");
  add_threads_flag(compressibility, flags.threads);
  add_report_flags(compressibility, flags.reports, {"json", "csv"});

  CLI::App& merge = add("merge", "Join the shards of a sweep", merge_command, false);
  merge.add_option("shards", flags.files, "Their JSON reports")->required()->take_all();
  add_require_flag(merge, flags.requirements);
  add_report_flags(merge, flags.reports);

  CLI::App& diff = add("diff", "Show what changed between two runs, and why", diff_command, false);
  diff.add_option("reports", flags.files, "The JSON reports, before and after")
      ->required()
      ->expected(2)
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  // A bare 1 could mean 1% or twice the time.
  add_share_flag(diff, "--max-slowdown", flags.max_slowdown,
                 "Exit with 1 if the second is slower by more than this, such as 5%",
                 std::nextafter(1.0, 0.0));
  add_report_flags(diff, flags.reports, {"json"});

  CLI::App& list = add("list", "Show the GPUs, workloads, studies and metrics", list_command, false);
  list.add_option("topic", flags.subject,
                  "gpus, workloads, studies, metrics, keys, compressors, llm, a GPU or a workload");
  list.add_option("--json", flags.reports.json, "Write all of them as JSON; - is standard output")
      ->type_name("FILE");
}

CLI::App* add_exec_command(CLI::App& app, SimulateFlags& flags, ExecFlags& program) {
  CLI::App* command = app.add_subcommand("exec", "Run a whole CUDA program on the simulated GPU");
  command->add_option("program", flags.subject,
                      "A .cu file, a Triton script or an executable. It, and its arguments, may follow --");
  add_simulation_flags(*command, flags);
  add_analysis_flags(*command, flags);
  add_execution_flags(*command, flags);
  for (const char* flag : {"--compressible", "--compare-compression"})
    command->remove_option(command->get_option(flag));
  command->add_option("--kernel", program.kernel, "Time only the kernels whose names hold this")
      ->type_name("NAME");
  command->add_option("--launches", program.launches, "Time only these of their launches, counted from 0")
      ->type_name("N,A..B");
  add_repeatable(*command, "-D", flags.launch.defines, "NAME[=VALUE]", "For a .cu file: define a macro");
  add_repeatable(*command, "-I", flags.launch.include_folders, "FOLDER",
                 "For a .cu file: look for headers here");
  return command;
}

/// Takes what follows "exec ... --" off the command line, so that none of it is read as a flag.
std::vector<std::string> take_program_words(std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  if (dashes == words.end() || words.front() != "exec") return {};
  std::vector<std::string> rest(dashes + 1, words.end());
  words.erase(dashes, words.end());
  return rest;
}

/// Names the nearest command or flag to one that does not exist.
[[noreturn]] void fail_on_extra(const CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  const bool is_flag = word.starts_with('-');
  if (!is_flag && names.empty())
    throw InputError("unexpected argument '{}'. See 'memwarp {} --help'", word, app.get_name());
  if (is_flag) {
    names.clear();
    for (const CLI::Option* option : app.get_options()) names.push_back(option->get_name());
  }
  throw InputError("unknown {} '{}'{}", is_flag ? "flag" : "command", word,
                   suggest(word.substr(0, word.find('=')), names));
}

constexpr const char* kWorkloadHelp = "A built-in name, a .cu or .ptx file, or a workload YAML";

/// What the commands' flags are parsed into, and what each command then does.
struct Commands {
  SimulateFlags flags;
  SmallFlags small;
  MeasureFlags measuring;
  ExecFlags program;
  AccuracyFlags accuracy;
  std::string course_folder = "memwarp-course";
  Actions actions;
};

CLI::App* add_simulating_command(CLI::App& app, Commands& all, Command command, const std::string& name,
                                 const std::string& help, const std::string& subject,
                                 const std::string& subject_help) {
  SimulateFlags& flags = all.flags;
  CLI::App* subcommand =
      app.add_subcommand(name, help)->callback([&flags, command] { flags.command = command; });
  subcommand->add_option(subject, flags.subject, subject_help)->required();
  add_simulation_flags(*subcommand, flags);
  all.actions[subcommand] = [&flags] {
    return flags.command == Command::kTune ? tune_command(flags) : simulate(flags);
  };
  if (command != Command::kLlm) add_workload_flags(*subcommand, command, flags);
  return subcommand;
}

void add_simulating_commands(CLI::App& app, Commands& all) {
  SimulateFlags& flags = all.flags;
  const auto add = std::bind_front(add_simulating_command, std::ref(app), std::ref(all));
  const std::string vary_help =
      "Values or ranges (0..128:16, 32..1024:x2) to try, for any key that --set takes";
  add(Command::kRun, "run", "Simulate a workload", "workload", kWorkloadHelp)
      ->add_option("--against", flags.against,
                   "Show a profile beside the prediction: 'ncu --csv' output or a .ncu-rep")
      ->type_name("FILE");
  CLI::App* sweep =
      add(Command::kSweep, "sweep", "Run over the product of some values", "workload", kWorkloadHelp);
  add_repeatable(*sweep, "--vary", flags.axes, "KEY=A,B,C", vary_help)->required(flags.caller == nullptr);
  sweep->add_option("--save-study", flags.saved_study, "Write the sweep as YAML for 'study'")
      ->type_name("FILE");
  CLI::App* tuner = add(Command::kTune, "tune", "Search a workload's parameters for the best trade-offs",
                        "workload", kWorkloadHelp);
  add_repeatable(*tuner, "--vary", flags.axes, "KEY=A,B,C", vary_help + ". Default: the workload's layouts");
  tuner->add_option("--max-bytes", flags.max_bytes, "A limit on the footprint")->type_name("SIZE");
  add_share_flag(*tuner, "--max-error", flags.max_error, "A limit on the relative error, such as 0.1 or 10%",
                 1);
  add_whole_flag<size_t>(*tuner, "--simulations", flags.simulations,
                         "Simulate only so many points on each GPU, chosen by estimates. Default: all", 1);
  tuner->remove_option(tuner->get_option("--timeline"));
  add_repeatable(*add(Command::kLlm, "llm", "Tokens per second, footprint and energy of a language model",
                      "model", "Its folder, GGUF file or config.json. 'list llm' shows what --set takes"),
                 "--vary", flags.axes, "KEY=A,B,C", vary_help);
  add_repeatable(*add(Command::kReplay, "replay", "Simulate a saved trace", "trace",
                      "From --save-trace, Accel-Sim or NVBit's mem_trace, or CSV"),
                 "--vary", flags.axes, "KEY=A,B,C", vary_help);
  add(Command::kStudy, "study", "Compare named cases of a workload", "study",
      "A built-in name or a YAML file");
}

/// These start the program anew or look beside it, or show what they find as they go.
void add_terminal_commands(CLI::App& app, Commands& all) {
  CLI::App* on_gpu = add_simulating_command(
      app, all, Command::kRun, "measure", "Run a workload on a real GPU, beside its prediction", "workload",
      std::string(kWorkloadHelp) + "; or 'probes', or 'suite' for the probes and the suite's cases");
  add_case_flags(*on_gpu, all.measuring.cases);
  on_gpu->add_option("--output", all.measuring.output, "Where 'probes' and 'suite' write their tables")
      ->type_name("FOLDER");
  on_gpu->add_flag("--launch-only", all.measuring.launch_only,
                   "Only make the launches, once: for use under a profiler");
  for (const char* flag : {"--cache", "--timeline"}) on_gpu->remove_option(on_gpu->get_option(flag));
  all.actions[on_gpu] = [&all] { return Answer{measure(all.flags, all.measuring)}; };

  all.actions[add_exec_command(app, all.flags, all.program)] = [&all] {
    std::vector<std::string>& command = all.program.command;
    if (!all.flags.subject.empty()) command.insert(command.begin(), all.flags.subject);
    if (!command.empty()) all.flags.subject = command.front();
    return Answer{exec_command(all.flags, all.program)};
  };

  CLI::App* validate =
      add_accuracy_command(app, "validate", "Compare the model with measurements", all.accuracy);
  add_validate_flags(*validate, all.accuracy);
  all.actions[validate] = [&all] { return Answer{validate_command(all.accuracy)}; };

  CLI::App* calibrate = add_accuracy_command(app, "calibrate", "Fit a config to measurements", all.accuracy);
  calibrate
      ->add_option("--output", all.accuracy.output, "Where to write the fitted config; - is standard output")
      ->type_name("FILE")
      ->required();
  all.actions[calibrate] = [&all] { return Answer{calibrate_command(all.accuracy)}; };

  CLI::App* course = app.add_subcommand("course", "Unpack the course's notebooks, and the examples");
  course->add_option("folder", all.course_folder, "Where to")->capture_default_str();
  all.actions[course] = [&all] { return course_command(all.course_folder); };
}

}  // namespace

Answer run_command(std::vector<std::string> words, const Caller* caller) {
  CLI::App app("Runs CUDA kernels on the CPU, and reports what a GPU's memory hierarchy would make of them.",
               "memwarp");
  app.set_version_flag("--version", "memwarp " MEMWARP_VERSION);
  app.allow_extras()->require_subcommand(0, 1);
  app.option_defaults()->take_last();

  Commands all;
  all.flags.caller = caller;
  all.measuring.command_line = words;
  all.program.command = take_program_words(words);
  add_simulating_commands(app, all);
  add_small_commands(app, all.small, all.actions);
  if (caller == nullptr) add_terminal_commands(app, all);

  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    std::ostringstream help;
    app.exit(request, help);
    return {.text = [text = help.str()] { return text; }};
  } catch (const CLI::ParseError& error) {
    throw InputError("{}. See --help", error.what());
  }
  const CLI::App& chosen = app.get_subcommands().empty() ? app : *app.get_subcommands().front();
  for (const CLI::App* level : {static_cast<const CLI::App*>(&app), &chosen}) {
    for (const std::string& word : level->remaining()) {
      if (word != "--") fail_on_extra(*level, word);
    }
  }
  if (&chosen == &app) throw InputError("a command is missing\n{}", app.help());
  return all.actions.at(&chosen)();
}

}  // namespace memwarp
