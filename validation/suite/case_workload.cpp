#include "validation/suite/case_workload.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "common/error.hpp"
#include "hwmodels/config/loader.hpp"
#include "traces/ptx/compile/cache.hpp"
#include "validation/probes/probe.hpp"

namespace memwarp {
namespace {

constexpr std::string_view kSuiteKernels = "suite/kernels/";

/// The cases launch files, as a user does. What is compiled is cached by its folder, so that folder lasts.
fs::path unpack_suite_kernels() {
  std::vector<EmbeddedFile> files;
  std::string contents;
  for (const EmbeddedFile& file : embedded_validation_files()) {
    if (!file.name.starts_with(kSuiteKernels)) continue;
    files.push_back({file.name.substr(kSuiteKernels.size()), file.text});
    contents.append(file.name).append(file.text);
  }
  fs::path folder = ptx::cache_folder() / ("suite-" + ptx::digest(contents));
  const auto is_cached = [&](const EmbeddedFile& file) {
    std::error_code ignored;
    return fs::exists(folder / file.name, ignored) || ptx::write_to_cache(folder / file.name, file.text);
  };
  if (std::ranges::all_of(files, is_cached)) return folder;
  static const TemporaryFolder scratch;
  for (const EmbeddedFile& file : files) write_file(scratch.path() / file.name, file.text);
  return scratch.path();
}

std::string locate_case_file(const SuiteCase& one, const std::string& name) {
  std::error_code ignored;
  const bool is_own = !one.own_kernels.empty() && fs::exists(one.own_kernels / name, ignored);
  if (is_own || !find_embedded(embedded_validation_files(), std::string(kSuiteKernels) + name))
    return one.own_kernels / name;
  static const fs::path shipped = unpack_suite_kernels();
  return shipped / name;
}

void apply_case_flag(const std::string& flag, const std::string& value, Plan& plan) {
  const auto is_it = [&](const auto& part) { return part.flag == flag; };
  if (const auto* shape = std::ranges::find_if(kLaunchShape, is_it); shape != kLaunchShape.end()) {
    plan.launch.*shape->field = value;
  } else if (const auto* list = std::ranges::find_if(kLaunchLists, is_it); list != kLaunchLists.end()) {
    (plan.launch.*list->field).push_back(value);
  } else if (flag == "--kernel") {
    plan.launch.kernel = value;
  } else if (flag == "--compressible") {
    plan.settings.push_back({"compressible", value});
  } else if (flag == "--set") {
    if (as_config_setting(plan.settings.emplace_back(parse_assignment(value, flag))))
      throw InputError("a case cannot change the GPU, as '--set {}' would", value);
  } else {
    throw InputError("'{}' is not one of the flags that describe a launch", flag);
  }
}

Plan plan_of_case(const SuiteCase& one) {
  std::istringstream words(one.arguments);
  const auto next = [&](std::string& word) { return static_cast<bool>(words >> std::quoted(word, '\'')); };
  Plan plan;
  next(plan.workload);
  if (plan.workload.find('.') != std::string::npos) plan.workload = locate_case_file(one, plan.workload);
  for (std::string flag, value; next(flag);) {
    if (!next(value)) throw InputError("'{}' has no value", flag);
    apply_case_flag(flag, value, plan);
  }
  return plan;
}

}  // namespace

ResolvedWorkload workload_of(const SuiteCase& one) {
  try {
    return resolve_workload(plan_of_case(one));
  } catch (const InputError& error) {
    throw InputError("{}: {}", one.place, error.what());
  }
}

}  // namespace memwarp
