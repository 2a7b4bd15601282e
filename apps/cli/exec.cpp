#include "apps/cli/exec.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <set>
#include <string_view>
#include <utility>
#include "apps/report/reports.hpp"
#include "common/error.hpp"
#include "common/mapped_file.hpp"
#include "common/process.hpp"
#include "hwmodels/config/loader.hpp"
#include "sim/study/axis.hpp"
#include "sim/study/program_request.hpp"
#include "sim/study/results_file.hpp"
#include "traces/ptx/compile/cuda_to_ptx.hpp"
#include "traces/ptx/parse/module.hpp"

namespace memwarp {
namespace {

constexpr std::string_view kRuntimeName = "libcudart.so.13";

fs::path find_runtime() {
  const fs::path path =
      fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/memwarp" / kRuntimeName;
  if (!fs::exists(path)) throw InputError("{} is missing from this installation of Memwarp", path.string());
  return path;
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

fs::path find_program(const std::string& name) {
  std::string on_path = name.find('/') == std::string::npos ? find_in_folders(name, program_folders()) : "";
  if (!on_path.empty()) return on_path;
  if (!fs::is_regular_file(name) || access(name.c_str(), X_OK) != 0)
    throw InputError("{}: there is no such program. Give an executable or a .cu file", name);
  return fs::absolute(name);
}

/// A script, or a program whose kernels are in a library, passes.
void require_replaceable_runtime(const fs::path& program) {
  const MappedFile file(program);
  const std::string_view bytes(reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size());
  const auto holds = [&](std::string_view text) { return bytes.find(text) != std::string_view::npos; };
  if (!bytes.starts_with("\177ELF") || !holds(".nv_fatbin")) return;
  if (holds(kRuntimeName)) {
    if (!holds("LaunchKernel_ptsz")) return;
    throw InputError(
        "{} has a default stream for each thread. Build it without '--default-stream per-thread': Memwarp "
        "does all work in order anyway",
        program.string());
  }
  if (holds("libcudart.so."))
    throw InputError(
        "{} was built with a CUDA other than 13. Build it with CUDA 13, or give 'exec' its .cu file",
        program.string());
  throw InputError(
      "{} has the CUDA runtime linked into it, so Memwarp cannot stand in for that. Build it with 'nvcc "
      "-cudart shared'",
      program.string());
}

std::set<uint64_t> parse_launches(const std::string& list) {
  std::set<uint64_t> numbers;
  if (list.empty()) return numbers;
  for (const std::string& value : expand_axis(list, kMaxRuns)) {
    const auto number = parse_unsigned(value);
    if (!number)
      throw InputError("--launches takes numbers from 0 and ranges, such as 0,5..9, and not '{}'", value);
    numbers.insert(*number);
  }
  return numbers;
}

/// The loader splits its variables at spaces and colons, so it is shown the runtime by links in `scratch`.
std::vector<std::string> loader_variables(const fs::path& scratch) {
  fs::create_symlink(find_runtime(), scratch / kRuntimeName);
  fs::create_symlink(find_runtime(), scratch / "libcuda.so.1");
  const auto in_front = [](const char* name, const fs::path& path) {
    return fmt::format("{}={}{}{}", name, path.string(), environment(name).empty() ? "" : ":",
                       environment(name));
  };
  return {in_front("LD_PRELOAD", scratch / kRuntimeName), in_front("LD_LIBRARY_PATH", scratch)};
}

fs::path executable_for(const std::string& name, const FileLaunch& options, int architecture,
                        const fs::path& scratch) {
  if (!lower_case(name).ends_with(".cu")) {
    if (!options.defines.empty() || !options.include_folders.empty())
      throw InputError("{}: -D and -I apply only to a .cu file", name);
    const fs::path program = find_program(name);
    require_replaceable_runtime(program);
    return program;
  }
  const ptx::KernelSource source{name, read_text_file(name, ptx::kMaxSourceBytes), true, options.defines,
                                 options.include_folders};
  const fs::path program = scratch / "bin" / fs::path(name).stem();
  fs::create_directories(program.parent_path());
  write_file(program, ptx::compile_program(source, architecture, find_runtime()));
  fs::permissions(program, fs::perms::owner_all);
  return program;
}

std::string describe_end(int status) {
  return status < 0 ? fmt::format("was ended by signal {}", -status)
                    : fmt::format("exited with status {}", status);
}

/// One for each process that timed a launch or failed. Otherwise the first's, if there was any.
std::vector<RunResult> collect_runs(const fs::path& folder) {
  std::vector<RunResult> runs;
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder), {}))
    runs.push_back(std::move(load_results(file).runs.front()));
  const auto is_idle = [](const RunResult& run) { return run.launches.empty() && run.error.empty(); };
  if (std::ranges::all_of(runs, is_idle)) {
    runs.resize(std::min<size_t>(runs.size(), 1));
  } else {
    std::erase_if(runs, is_idle);
  }
  return runs;
}

std::vector<RunResult> run_program(const SimulateFlags& flags, const ExecFlags& program,
                                   ProgramRequest request) {
  const TemporaryFolder scratch;
  std::vector<std::string> command = program.command;
  command.front() = executable_for(request.name, flags.launch,
                                   load_gpu(request.gpu, request.settings).architecture(), scratch.path());
  request.results = scratch.path() / "results";
  fs::create_directory(request.results);
  request.save(scratch.path() / "request.json");
  std::vector<std::string> variables = loader_variables(scratch.path());
  variables.push_back(
      fmt::format("{}={}", ProgramRequest::kVariable, (scratch.path() / "request.json").string()));

  const int status = run_attached(command, variables, flags.reports.takes_standard_output());
  std::vector<RunResult> runs = collect_runs(request.results);
  if (runs.empty())
    throw InputError(
        "{} {}, and left no results{}", request.name, describe_end(status),
        status < 0
            ? ""
            : ". It must be built with 'nvcc -cudart shared', and use only what docs/programs.md lists");
  for (RunResult& run : runs) {
    if (!run.error.empty() && !run.faulted) throw InputError("{}: {}", request.name, run.error);
    if (run.launches.empty() && !run.faulted) run.warnings.emplace_back("no launch was timed");
    if (runs.size() > 1 && !request.options.trace_path.empty())
      run.warnings.emplace_back("several programs ran, and the saved trace is that of the last");
    if (status != 0 && !run.faulted) {
      run.check = "failed";
      run.check_message = "the program " + describe_end(status);
    }
  }
  return runs;
}

}  // namespace

ExitStatus exec_command(const SimulateFlags& flags, const ExecFlags& program) {
  if (program.command.empty())
    throw InputError("a program is missing: 'memwarp exec -- ./program' or 'memwarp exec file.cu'");
  const Plan plan = make_plan(flags);
  const std::vector<Requirement> requirements(flags.requirements.begin(), flags.requirements.end());
  ProgressBar unused;
  ProgramRequest request{.name = program.command.front(),
                         .options = make_options(flags, plan, unused),
                         .kernel = program.kernel,
                         .launches = parse_launches(program.launches)};
  request.options.threads = thread_count(flags.threads);
  // The program may change its folder.
  if (!flags.trace.empty()) request.options.trace_path = fs::absolute(flags.trace);
  for (const Assignment& setting : plan.settings) {
    const auto of_config = as_config_setting(setting);
    if (!of_config)
      throw InputError("--set {}: a program has no parameters. Config keys start with 'gpu.'", setting.key);
    request.settings.push_back(*of_config);
  }
  for (const std::string& gpu : plan.gpus) load_gpu(gpu, request.settings);

  Results results;
  for (const std::string& gpu : plan.gpus) {
    request.gpu = fs::is_regular_file(gpu) ? fs::absolute(gpu).string() : gpu;
    std::ranges::move(run_program(flags, program, request), std::back_inserter(results.runs));
    request.options.trace_path.clear();
  }
  if (!flags.timeline.empty()) write_output(flags.timeline, timeline_report(results.runs));
  write_reports(flags.reports, results, [&] { return "\n" + text_report(results.runs); });
  return report_problems(results.runs, requirements);
}

}  // namespace memwarp
