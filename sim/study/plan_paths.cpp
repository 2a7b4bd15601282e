#include "sim/study/plan_paths.hpp"

#include <algorithm>
#include <set>

#include "hwmodels/config/loader.hpp"
#include "kernels/builtin_workloads.hpp"
#include "kernels/user/workload_file.hpp"

namespace memwarp {
namespace {

/// A bare word is left for load_gpu(), which suggests the built-in GPU that may be meant.
bool names_gpu_file(const std::string& gpu) {
  return gpu.find_first_of("./") != std::string::npos && !is_builtin_config(gpu);
}

/// Only a built-in workload has parameters that are files. Those of any other are macros.
bool names_file(const Assignment& setting, const std::string& workload) {
  const std::string key = lower_case(setting.key);
  if (key == "gpu") return names_gpu_file(setting.value);
  const auto builtin = std::ranges::find(builtin_workloads(), lower_case(workload), &BuiltinWorkload::name);
  return builtin != builtin_workloads().end() &&
         std::ranges::any_of(builtin->parameters, [&](const Parameter& parameter) {
           return parameter.name == key && parameter.names_file(setting.value);
         });
}

void change_workload_path(std::string& workload, const PathChange& change) {
  if (is_kernel_file(workload) || is_workload_file(workload)) workload = change(workload);
}

/// An argument's file is NAME=@FILE. An expectation is always a file, so it may do without the @.
void change_launch_paths(FileLaunch& launch, const PathChange& change) {
  for (std::string& folder : launch.include_folders) folder = change(folder);
  for (std::vector<std::string>* list : {&launch.arguments, &launch.expectations}) {
    for (std::string& item : *list) {
      const size_t value = item.find('=') + 1;
      const bool is_marked = item[value] == '@';
      if (value == 0 || (!is_marked && list == &launch.arguments)) continue;
      const size_t start = value + (is_marked ? 1 : 0);
      item = item.substr(0, start) + change(item.substr(start));
    }
  }
}

}  // namespace

void change_paths(Plan& plan, const PathChange& change) {
  const auto workload_of = [&](const Case& one) {
    return one.workload.empty() ? plan.workload : one.workload;
  };
  std::set<std::string> workloads;
  for (const Case& one : plan.cases) workloads.insert(workload_of(one));
  const auto change_common = [&](const std::string& key, std::string& value) {
    const auto takes_file = [&](const std::string& workload) { return names_file({key, value}, workload); };
    if (std::ranges::any_of(workloads, takes_file)) value = change(value);
  };
  for (auto& [key, value] : plan.settings) change_common(key, value);
  for (std::string& axis : plan.axes) {
    const auto [key, list] = parse_assignment(axis, "--vary");
    std::vector<std::string> values = split(list, ',');
    for (std::string& value : values) change_common(key, value);
    axis = key + "=" + join(values, ",");
  }
  for (Case& one : plan.cases) {
    for (Assignment& setting : one.settings) {
      if (names_file(setting, workload_of(one))) setting.value = change(setting.value);
    }
    change_workload_path(one.workload, change);
  }
  for (std::string& gpu : plan.gpus) change_common("gpu", gpu);
  change_workload_path(plan.workload, change);
  change_launch_paths(plan.launch, change);
}

}  // namespace memwarp
