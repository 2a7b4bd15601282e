#include "apps/cli/exec.hpp"

#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include "apps/cli/exec_outcome.hpp"
#include "apps/cli/installation.hpp"
#include "apps/cli/patient_output.hpp"
#include "apps/report/reports.hpp"
#include "common/error.hpp"
#include "common/mapped_file.hpp"
#include "common/pipes.hpp"
#include "common/process.hpp"
#include "hwmodels/config/keys.hpp"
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
  const fs::path path = installation() / "lib/memwarp" / kRuntimeName;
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
    throw InputError("{}: there is no such program. Give an executable, a .cu file or a .py file", name);
  return fs::absolute(name);
}

/// A script, or a program whose kernels are in a library, passes.
void require_replaceable_runtime(const fs::path& program) {
  const MappedFile file(program);
  const std::string_view bytes(reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size());
  const auto holds = [&](std::string_view text) { return bytes.find(text) != std::string_view::npos; };
  if (!bytes.starts_with("\177ELF") || !holds(".nv_fatbin")) return;
  if (holds(kRuntimeName)) return;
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

std::string in_front(const char* variable, const fs::path& path) {
  const std::string rest = environment(variable);
  return fmt::format("{}={}{}{}", variable, path.string(), rest.empty() ? "" : ":", rest);
}

/// An executable script that does not mention Triton may start CUDA programs, which need the runtime.
bool is_triton_script(const std::string& name) {
  if (!lower_case(name).ends_with(".py") || !fs::is_regular_file(name)) return false;
  return access(name.c_str(), X_OK) != 0 ||
         read_text_file(name, ptx::kMaxSourceBytes).find("triton") != std::string::npos;
}

/// Puts the Python module in front of the script. In a build folder, the module lies beside `bin`.
void start_through_python(std::vector<std::string>& command, std::vector<std::string>& variables) {
  const std::string python = find_python();
  if (python.empty())
    throw InputError("{}: there is no Python to run it. MEMWARP_PYTHON names one", command.front());
  command.insert(command.begin(), {python, "-m", "memwarp._exec"});
  const fs::path built = installation() / "python";
  if (fs::exists(built / "memwarp")) variables.push_back(in_front("PYTHONPATH", built));
}

/// The loader splits its variables at spaces and colons, so it is shown the runtime by links in `scratch`.
std::vector<std::string> loader_variables(const fs::path& scratch) {
  fs::create_symlink(find_runtime(), scratch / kRuntimeName);
  fs::create_symlink(find_runtime(), scratch / "libcuda.so.1");
  // In a wheel, the runtime finds its own libraries by a path from the folder that it is loaded from.
  fs::create_directory_symlink(find_runtime().parent_path(), scratch / "runtime");
  return {in_front("LD_PRELOAD", scratch / "runtime" / kRuntimeName), in_front("LD_LIBRARY_PATH", scratch)};
}

fs::path executable_for(const std::string& name, const FileLaunch& options, int architecture,
                        const fs::path& scratch) {
  if (!lower_case(name).ends_with(".cu")) {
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

/// The processes end when the lock is let go.
FileHandle lock_folder(const fs::path& folder) {
  FileHandle handle(std::fopen(folder.c_str(), "re"));
  if (!handle) throw InputError("{}: cannot be read: {}", folder.string(), std::strerror(errno));
  flock(fileno(handle.get()), LOCK_EX);
  return handle;
}

void refuse_own_policies(const GpuConfig& config) {
  for (const ConfigKey& key : config_keys()) {
    if (key.policies == nullptr) continue;
    for (const PolicyLabel& policy : key.policies()) {
      if (policy.is_own && policy.name == key.text(config))
        throw InputError(
            "exec simulates inside the other program, which lacks the policy '{}' of {}. Use --save-trace "
            "without it, and replay that",
            policy.name, key.name);
    }
  }
}

ExecOutcome run_program(const SimulateFlags& flags, const ExecFlags& program, ProgramRequest request,
                        const std::vector<Requirement>& requirements) {
  const TemporaryFolder scratch;
  const GpuConfig config = load_gpu(request.gpu, request.settings);
  refuse_own_policies(config);
  request.results = scratch.path() / "results";
  create_journals(request.results);
  const FileHandle lock = lock_folder(request.results);
  request.save(scratch.path() / "request.json");
  const bool is_script = is_triton_script(request.name);
  std::vector<std::string> variables =
      is_script ? std::vector<std::string>() : loader_variables(scratch.path());
  variables.push_back(
      fmt::format("{}={}", ProgramRequest::kVariable, (scratch.path() / "request.json").string()));
  variables.push_back(fmt::format("{}={}", ProgramRequest::kProcessVariable, getpid()));
  std::vector<std::string> command = program.command;
  if (!lower_case(request.name).ends_with(".cu") &&
      !(flags.launch.defines.empty() && flags.launch.include_folders.empty()))
    throw InputError("{}: -D and -I apply only to a .cu file", request.name);
  if (is_script) {
    start_through_python(command, variables);
  } else {
    command.front() = executable_for(request.name, flags.launch, config.architecture(), scratch.path());
  }

  const int status = run_attached(command, variables, flags.reports.takes_standard_output());
  return read_outcome(request, config, status, requirements);
}

bool writes_files(const SimulateFlags& flags) {
  return std::ranges::any_of(
      std::array{flags.reports.json, flags.reports.csv, flags.reports.html, flags.timeline, flags.trace},
      [](const std::string& place) { return !place.empty() && place != "-"; });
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
  request.options.repeats = false;
  // The program may change its folder.
  if (!flags.trace.empty()) request.options.trace_path = fs::absolute(flags.trace);
  for (const Assignment& setting : plan.settings) {
    const auto of_config = as_config_setting(setting);
    if (!of_config)
      throw InputError("--set {}: a program has no parameters. Config keys start with 'gpu.'", setting.key);
    request.settings.push_back(*of_config);
  }
  for (const std::string& gpu : plan.gpus) load_gpu(gpu, request.settings);

  std::optional<PatientOutput> patient;
  if (writes_files(flags)) patient.emplace();
  Results results;
  std::string shortfall;
  for (const std::string& gpu : plan.gpus) {
    request.gpu = is_builtin_config(gpu) || !fs::exists(gpu) ? gpu : fs::absolute(rereadable(gpu)).string();
    ExecOutcome outcome = run_program(flags, program, request, requirements);
    std::ranges::move(outcome.runs, std::back_inserter(results.runs));
    if (shortfall.empty()) shortfall = outcome.shortfall;
    request.options.trace_path.clear();
  }
  if (!flags.timeline.empty()) write_output(flags.timeline, timeline_report(results.runs));
  const auto text = [](const Results& all) { return "\n" + text_report(all.runs); };
  const ExitStatus status = Answer::of(std::move(results), flags.reports, text,
                                       shortfall.empty() ? requirements : std::vector<Requirement>())
                                .show();
  if (shortfall.empty()) return status;
  if (status != kKernelFaulted) print_message("error", shortfall);
  return status == kDone ? kBadInput : status;
}

}  // namespace memwarp
