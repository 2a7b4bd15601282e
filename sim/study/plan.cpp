#include "sim/study/plan.hpp"

#include "common/error.hpp"
#include "hwmodels/config/loader.hpp"
#include "kernels/builtin_workloads.hpp"
#include "kernels/user/workload_file.hpp"
#include "sim/study/axis.hpp"
#include "sim/study/identity.hpp"
#include "sim/study/point_settings.hpp"

namespace memwarp {
namespace {

using Json = nlohmann::ordered_json;

Json parameters_of(const FileLaunch& launch, const std::vector<Assignment>& settings) {
  Json parameters = Json::object();
  for (const std::string& define : launch.defines) {
    const size_t equals = define.find('=');
    parameters[define.substr(0, equals)] =
        equals == std::string::npos ? Json(1) : typed_setting(define.substr(equals + 1));
  }
  for (const auto& part : kLaunchShape) {
    if (!(launch.*part.field).empty()) parameters[part.key] = typed_setting(launch.*part.field);
  }
  for (const auto& [key, value] : settings) parameters[key] = typed_setting(value);
  return parameters;
}

ResolvedWorkload resolve(FileLaunch launch, const std::string& name,
                         const std::vector<Assignment>& settings) {
  if (is_kernel_file(name)) {
    for (const Assignment& setting : settings) launch.set(setting, name);
    return {name, parameters_of(launch, settings), file_workload(name, launch)};
  }

  if (launch != (is_workload_file(name) ? FileLaunch{.dumps = launch.dumps} : FileLaunch{})) {
    throw InputError(
        "the launch flags (--grid, --arg, --dump and so on) are for a .cu or .ptx file. '{}' takes --set "
        "NAME=VALUE",
        name);
  }
  if (is_workload_file(name)) {
    const WorkloadFile file = load_workload_file(name, settings, launch.dumps);
    Json parameters = Json::object();
    for (const auto& [key, value] : file.parameters) parameters[key] = typed_setting(value);
    return {name, parameters, file.build};
  }
  const BuiltinWorkload& builtin = find_builtin_workload(name);
  const Parameters parameters(builtin.name, builtin.parameters, settings);
  return {builtin.name, parameters.to_json(), [&builtin, parameters](const BuildContext& context) {
            Parameters settled = parameters;
            Workload workload = builtin.build(settled, context);
            workload.parameters = std::move(settled);
            return workload;
          }};
}

/// Takes the settings that any workload has out of the list.
std::optional<std::vector<std::string>> take_compressible(std::vector<Assignment>& settings) {
  std::optional<std::vector<std::string>> names;
  std::erase_if(settings, [&](const Assignment& setting) {
    if (lower_case(setting.key) == "compressible") names = split_list(setting.value);
    return lower_case(setting.key) == "compressible";
  });
  return names;
}

ResolvedWorkload with_compression(ResolvedWorkload workload,
                                  const std::optional<std::vector<std::string>>& names) {
  if (!names) return workload;
  workload.build = [build = workload.build, names](const BuildContext& context) {
    Workload built = build(context);
    context.memory.request_compression(*names);
    return built;
  };
  return workload;
}

std::string trace_key(const std::string& workload, const std::vector<Assignment>& settings,
                      const GpuConfig& config) {
  // A built-in workload may ask the GPU before it chooses its launches.
  const bool may_ask = !is_kernel_file(workload) && !is_workload_file(workload);
  return identity_of(workload, settings, config.architecture(), config.dram.size,
                     may_ask ? properties_of(config) : GpuProperties{});
}

}  // namespace

Json typed_setting(const std::string& text) {
  if (const auto whole = parse_integer(text)) return *whole;
  if (const auto number = parse_number(text)) return *number;
  return text;
}

void Plan::vary(const std::string& axis) {
  const auto [key, list] = parse_assignment(axis, "--vary");
  if (std::ranges::count(varied_keys, key) != 0) throw InputError("--vary: '{}' is given twice", key);
  const std::vector<std::string> values = expand_axis(with_exact_units({key, list}), kMaxRuns);
  if (values.size() * cases.size() > kMaxRuns)
    throw InputError("--vary: a sweep may have {} points at most", with_commas(kMaxRuns));
  std::vector<Case> product;
  for (const Case& earlier : cases) {
    for (size_t index = 0; index < values.size(); ++index) {
      Case& one = product.emplace_back(earlier);
      one.settings.push_back({key, values[index]});
      // Named cases are compared at each value, and the points of a plain sweep with its first.
      if (!one.label.empty()) one.baseline = earlier.baseline * values.size() + index;
    }
  }
  cases = std::move(product);
  varied_keys.push_back(key);
  axes.push_back(axis);
}

std::string Plan::gpu_of(size_t point) const {
  std::string gpu = gpus[point / cases.size()];
  for (const std::vector<Assignment>* list : {&settings, &cases[point % cases.size()].settings}) {
    for (const auto& [key, value] : *list) gpu = lower_case(key) == "gpu" ? value : gpu;
  }
  return gpu;
}

PointSettings settings_of(const Plan& plan, size_t point) {
  PointSettings all;
  for (const std::vector<Assignment>* list :
       {&plan.settings, &plan.cases[point % plan.cases.size()].settings}) {
    for (const Assignment& setting : *list) {
      if (lower_case(setting.key) == "gpu") continue;
      if (const auto of_config = as_config_setting(setting)) {
        all.of_config.push_back(*of_config);
        all.of_config_as_given.push_back(setting);
      } else {
        all.of_workload.push_back(setting);
      }
    }
  }
  return all;
}

Job make_job(const Plan& plan, size_t point) {
  const Case& one_case = plan.cases[point % plan.cases.size()];
  auto [settings, config_settings, as_given] = settings_of(plan, point);
  Json further = Json::object();
  for (const auto& [key, value] : as_given) further[key] = typed_setting(value);
  const std::string& name = one_case.workload.empty() ? plan.workload : one_case.workload;
  Job job{one_case.label, load_gpu(plan.gpu_of(point), config_settings), further};
  job.trace_key = trace_key(name, settings, job.config);
  job.compressible = take_compressible(settings);
  if (job.compressible) job.further_parameters["compressible"] = join(*job.compressible, ",");
  if (plan.is_trace) {
    if (!settings.empty())
      throw InputError("there is no parameter '{}'. Here only keys that start with 'gpu.' can be set",
                       settings.front().key);
    return job;
  }
  // With several GPUs, the first one's run is the one that is saved.
  FileLaunch launch = plan.launch;
  if (point != 0) launch.dumps.clear();
  job.workload = with_compression(
      plan.own_workload ? ResolvedWorkload{name, parameters_of(launch, settings),
                                           plan.own_workload(plan, point % plan.cases.size(), settings)}
                        : resolve(launch, name, settings),
      job.compressible);
  return job;
}

ResolvedWorkload resolve_workload(const Plan& plan) {
  std::vector<Assignment> settings = plan.settings;
  std::erase_if(settings, [](const Assignment& setting) { return as_config_setting(setting).has_value(); });
  const auto compressible = take_compressible(settings);
  return with_compression(resolve(plan.launch, plan.workload, settings), compressible);
}

}  // namespace memwarp
