#include "sim/study/study_file.hpp"

#include "common/error.hpp"
#include "common/yaml.hpp"
#include "hwmodels/config/loader.hpp"
#include "sim/study/plan_paths.hpp"

namespace memwarp {
namespace {

constexpr std::string_view kFolder = "studies/";

std::vector<Assignment> read_settings(const YamlEntry& parent, const std::string& file) {
  std::vector<Assignment> settings;
  if (parent.value.IsNull()) return settings;
  for (const YamlEntry& entry : yaml_entries(parent.value, file))
    settings.push_back({entry.spelling, entry.scalar_or_list()});
  return settings;
}

Case read_case(const YamlEntry& entry, const std::vector<Case>& earlier, const std::string& file) {
  Case result{entry.spelling};
  for (const Assignment& setting : read_settings(entry, file)) {
    if (lower_case(setting.key) == "workload") {
      result.workload = setting.value;
    } else if (lower_case(setting.key) == "baseline") {
      const auto named = std::ranges::find(earlier, setting.value, &Case::label);
      if (named == earlier.end() && setting.value != result.label)
        throw InputError("{}: the baseline '{}' is not this case or an earlier one", entry.place,
                         setting.value);
      result.baseline = named - earlier.begin();
    } else {
      result.settings.push_back(setting);
    }
  }
  return result;
}

FileLaunch read_launch(const YamlEntry& parent, const std::string& file) {
  FileLaunch launch;
  std::vector<std::string> keys{"kernel", "tolerance"};
  for (const auto& [key, flag, field] : kLaunchShape) keys.emplace_back(key);
  for (const auto& [key, flag, field] : kLaunchLists) keys.emplace_back(key);
  for (const YamlEntry& entry : yaml_entries(parent.value, file)) {
    if (std::ranges::count(keys, entry.key) == 0)
      throw InputError("{}: unknown key '{}'{}", entry.place, entry.key, suggest(entry.key, keys));
    if (entry.key == "kernel") launch.kernel = entry.scalar_or_list();
    if (entry.key == "tolerance") {
      launch.tolerance = parse_number(entry.scalar());
      if (!launch.tolerance) throw InputError("{}: tolerance must be a number", entry.place);
    }
    for (const auto& [key, flag, field] : kLaunchShape) {
      if (entry.key == key) launch.*field = entry.scalar_or_list();
    }
    for (const auto& [key, flag, field] : kLaunchLists) {
      for (const YamlEntry& item : entry.key == key ? yaml_items(entry, file) : std::vector<YamlEntry>{})
        (launch.*field).push_back(item.scalar());
    }
  }
  return launch;
}

YAML::Node write_settings(std::span<const Assignment> settings) {
  YAML::Node node(YAML::NodeType::Map);
  for (const auto& [key, value] : settings) node[key] = value;
  return node;
}

YAML::Node write_launch(const FileLaunch& launch) {
  YAML::Node node;
  if (!launch.kernel.empty()) node["kernel"] = launch.kernel;
  for (const auto& [key, flag, field] : kLaunchShape) {
    if (!(launch.*field).empty()) node[key] = launch.*field;
  }
  for (const auto& [key, flag, field] : kLaunchLists) {
    if (!(launch.*field).empty()) node[key] = launch.*field;
  }
  if (launch.tolerance) node["tolerance"] = *launch.tolerance;
  return node;
}

}  // namespace

std::vector<std::string> builtin_study_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : embedded_configs()) {
    if (file.name.starts_with(kFolder)) names.push_back(fs::path(file.name).stem());
  }
  return names;
}

Plan load_study(const std::string& name_or_path) {
  const auto builtin = find_embedded(embedded_configs(), fmt::format("{}{}.yaml", kFolder, name_or_path));
  if (!builtin && name_or_path.find_first_of("./") == std::string::npos) {
    throw InputError("unknown study '{}'{}", name_or_path, suggest(name_or_path, builtin_study_names()));
  }
  const std::string& file = name_or_path;
  Plan plan{.cases = {}};
  std::vector<Assignment> axes;
  for (const YamlEntry& entry : yaml_entries(
           parse_yaml(builtin ? std::string(*builtin) : read_text_file(file, kMaxYamlBytes), file), file)) {
    if (entry.key == "title") {
      plan.title = entry.scalar();
    } else if (entry.key == "workload") {
      plan.workload = entry.scalar();
    } else if (entry.key == "gpus") {
      plan.gpus = split(entry.scalar_or_list(), ',');
    } else if (entry.key == "cache") {
      plan.warm = lower_case(entry.scalar()) == "warm";
      if (!plan.warm && lower_case(entry.scalar()) != "cold")
        throw InputError("{}: cache must be cold or warm", entry.place);
    } else if (entry.key == "set") {
      plan.settings = read_settings(entry, file);
    } else if (entry.key == "vary") {
      axes = read_settings(entry, file);
    } else if (entry.key == "launch") {
      plan.launch = read_launch(entry, file);
    } else if (entry.key == "cases") {
      for (const YamlEntry& one_case : yaml_entries(entry.value, file))
        plan.cases.push_back(read_case(one_case, plan.cases, file));
    } else {
      throw InputError(
          "{}: unknown key '{}'{}", entry.place, entry.key,
          suggest(entry.key, {"title", "workload", "gpus", "cache", "set", "cases", "vary", "launch"}));
    }
  }
  if (plan.workload.empty() || (plan.cases.empty() && axes.empty()))
    throw InputError("{}: a study needs a workload, and at least one case or something to vary", file);
  if (plan.cases.empty()) plan.cases.emplace_back();
  for (const auto& [key, values] : axes) plan.vary(fmt::format("{}={}", key, values));
  change_paths(plan, [&](const std::string& path) { return fs::path(file).parent_path() / path; });
  return plan;
}

std::string sweep_as_study(const Plan& plan, const fs::path& destination) {
  const auto relative = [&](const std::string& path) {
    return "./" + fs::proximate(path, fs::absolute(destination).parent_path()).string();
  };
  Plan moved = plan;
  change_paths(moved, relative);
  YAML::Node study;
  study["workload"] = moved.workload;
  study["gpus"] = moved.gpus;
  study["cache"] = plan.warm ? "warm" : "cold";
  if (!plan.settings.empty()) study["set"] = write_settings(moved.settings);
  if (plan.launch != FileLaunch{}) study["launch"] = write_launch(moved.launch);
  for (const std::string& text : moved.axes) {
    const Assignment axis = parse_assignment(text, "--vary");
    study["vary"][axis.key] = axis.value;
  }
  return YAML::Dump(study) + "\n";
}

}  // namespace memwarp
