#include "validation/profile.hpp"

#include <cstdlib>

#include "common/error.hpp"
#include "common/process.hpp"
#include "traces/ptx/compile/names.hpp"
#include "traces/ptx/compile/toolkit.hpp"

namespace memwarp {
namespace {

/// Without a result, namespaces, template arguments or parameters, which profiles spell in several ways.
std::string bare_name(const std::string& kernel) {
  std::string name = ptx::readable_name(kernel);
  name = name.substr(0, name.find('<', name.starts_with('<') ? 1 : 0));
  return name.substr(name.find_last_of(": ") + 1);
}

/// Templates' instances have one name, so a launch of another shape may have been paired.
void warn_of_other_shape(const LaunchResult& launch, const ProfiledLaunch& profiled, const std::string& file,
                         RunResult& run) {
  for (const auto& [metric, predicted] : launch.metrics) {
    const auto found = profiled.metrics.find(metric);
    if ((metric == "launch__grid_size" || metric == "launch__block_size") &&
        found != profiled.metrics.end() && found->second != predicted)
      run.warnings.push_back(
          fmt::format("{} has a launch of '{}' with another {}", file, launch.kernel, metric));
  }
}

}  // namespace

fs::path find_ncu() {
  if (const char* chosen = std::getenv("MEMWARP_NCU")) return chosen;
  std::vector<std::string> folders = program_folders();
  if (const fs::path& ptxas = ptx::find_toolkit().ptxas; !ptxas.empty())
    folders.push_back(ptxas.parent_path());
  return find_in_folders("ncu", folders);
}

std::vector<ProfiledLaunch> profile_this_program(const std::vector<std::string>& arguments,
                                                 const std::vector<std::string>& metrics) {
  const fs::path ncu = find_ncu();
  if (ncu.empty()) throw InputError("Nsight Compute's ncu was not found");
  std::vector<std::string> command{ncu,
                                   "--csv",
                                   "--page",
                                   "raw",
                                   "--print-units",
                                   "base",
                                   "--clock-control",
                                   "none",
                                   "--metrics",
                                   join(metrics, ","),
                                   fs::read_symlink("/proc/self/exe")};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const ProcessResult result = run_process(command);
  try {
    return parse_profile(result.output, "ncu's output");
  } catch (const InputError&) {
    constexpr size_t kShownChars = 400;
    throw InputError("ncu gave no counters: {}", trim(result.output).substr(0, kShownChars));
  }
}

std::vector<ProfiledLaunch> load_profile(const fs::path& path) {
  if (!lower_case(path.extension().string()).starts_with(".ncu-rep"))
    return parse_profile(read_text_file(path, kMaxProfileBytes), path);
  open_for_reading(path);
  const fs::path ncu = find_ncu();
  if (ncu.empty())
    throw InputError(
        "{}: reading it needs Nsight Compute's ncu on PATH. Or export it with 'ncu --import FILE --csv "
        "--page raw'",
        path.string());
  const ProcessResult result =
      run_process({ncu, "--import", fs::absolute(path), "--csv", "--page", "raw", "--print-units", "base"});
  if (!result.succeeded) throw InputError("{}: ncu cannot read it:\n{}", path.string(), trim(result.output));
  return parse_profile(result.output, path);
}

void attach_profile(const std::vector<ProfiledLaunch>& profile, const std::string& file, RunResult& run) {
  std::vector<std::string> names;
  for (const ProfiledLaunch& launch : profile) {
    if (std::ranges::count(names, bare_name(launch.kernel)) == 0) names.push_back(bare_name(launch.kernel));
  }
  // A profile of one kernel that the run does not have is taken to be of the same one under another name.
  const bool is_renamed =
      names.size() == 1 && std::ranges::none_of(run.launches, [&](const LaunchResult& launch) {
        return bare_name(launch.kernel) == names.front();
      });
  auto next = profile.begin();
  for (LaunchResult& launch : run.launches) {
    const std::string name = bare_name(launch.kernel);
    auto match = std::find_if(next, profile.end(),
                              [&](const ProfiledLaunch& other) { return bare_name(other.kernel) == name; });
    if (match == profile.end() && is_renamed && next != profile.end()) {
      run.warnings.push_back(fmt::format("{} is a profile of '{}', not of '{}'", file, names.front(), name));
      match = next;
    }
    if (match == profile.end())
      throw InputError("{} has no {}launch of '{}'. It has: {}", file,
                       std::ranges::count(names, name) != 0 ? "further " : "", name, join(names));
    warn_of_other_shape(launch, *match, file, run);
    for (const auto& [metric, predicted] : launch.metrics) {
      if (const auto found = match->metrics.find(metric); found != match->metrics.end())
        launch.measured.emplace_back(metric, found->second);
    }
    if (launch.measured.empty())
      throw InputError("{} has none of the metrics that 'memwarp list metrics' shows", file);
    next = match + 1;
  }
}

}  // namespace memwarp
