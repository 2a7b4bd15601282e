#include "hwmodels/config/loader.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "common/error.hpp"
#include "common/files.hpp"
#include "common/yaml.hpp"
#include "hwmodels/config/keys.hpp"
#include "hwmodels/config/limits.hpp"
#include "hwmodels/config/validation.hpp"

namespace memwarp {
namespace {

constexpr int kMaxBaseDepth = 16;

struct Setting {
  std::string key;
  std::string value;
  Provenance provenance;
};

/// What one file, or the command line, changes.
struct Layer {
  std::string base;
  std::string base_place;
  std::string name;
  std::string description;
  std::vector<Setting> settings;
  std::vector<std::string> fitted_to;
};

/// A value is plain, and then assumed, or `{value: V, source: S, note: N}`.
Setting read_setting(const std::string& key, const YamlEntry& entry, const std::string& file) {
  Setting setting{key, "", {"assumed", entry.place, ""}};
  if (!entry.value.IsMap()) {
    setting.value = entry.scalar_or_list();
    return setting;
  }
  for (const YamlEntry& part : yaml_entries(entry.value, file)) {
    if (part.key == "value") {
      setting.value = part.scalar_or_list();
    } else if (part.key == "note") {
      setting.provenance.note = part.scalar();
    } else if (part.key == "source") {
      const std::vector<std::string> sources{"documented", "measured", "fitted", "assumed"};
      setting.provenance.source = lower_case(part.scalar());
      if (std::ranges::find(sources, setting.provenance.source) == sources.end()) {
        throw InputError("{}: the source of {} must be one of {}", part.place, key, join(sources));
      }
    } else {
      throw InputError("{}: unknown key '{}' in {}{}", part.place, part.key, key,
                       suggest(part.key, {"value", "source", "note"}));
    }
  }
  return setting;
}

bool is_section(const std::string& key) {
  const std::string prefix = key + ".";
  return std::ranges::any_of(config_keys(),
                             [&](const ConfigKey& known) { return known.name.starts_with(prefix); });
}

void read_entry(const YamlEntry& entry, const std::string& prefix, const std::string& file, Layer& layer) {
  const std::string key = prefix + entry.key;
  if (key == "base") {
    layer.base = entry.scalar();
    layer.base_place = entry.place + ": ";
  } else if (key == "name") {
    layer.name = entry.scalar();
  } else if (key == "description") {
    layer.description = entry.scalar();
  } else if (key == "fitted_to") {
    if (!entry.value.IsSequence()) throw InputError("{}: fitted_to must be a list", entry.place);
    for (const YAML::Node& item : entry.value)
      layer.fitted_to.push_back(YamlEntry{key, item, entry.place}.scalar());
  } else if (is_section(key)) {
    if (entry.value.IsNull()) return;
    for (const YamlEntry& child : yaml_entries(entry.value, file)) read_entry(child, key + ".", file, layer);
  } else {
    // A misspelt section is best matched by the full name of its first key.
    const bool has_keys = entry.value.IsMap() && entry.value.size() > 0 && !entry.value["value"];
    if (has_keys && prefix.empty() && key.find('.') == std::string::npos && !key.ends_with("_bytes")) {
      find_config_key(key + "." + entry.value.begin()->first.Scalar(), entry.place);
    }
    find_config_key(key, entry.place);
    if (std::ranges::count(layer.settings, key, &Setting::key) != 0)
      throw InputError("{}: '{}' is given twice", entry.place, key);
    layer.settings.push_back(read_setting(key, entry, file));
  }
}

/// Keeps the base's proportions for the values that a layer does not set itself.
void follow_proportions(GpuConfig& config, const GpuConfig& base, const std::set<std::string>& given) {
  const auto follows = [&](const char* key, const char* leader, double ratio) {
    if (given.contains(key) || ratio == 1 || !std::isfinite(ratio) || !base.provenance.contains(key))
      return false;
    config.provenance[key] = {"assumed", config.provenance[leader].place, fmt::format("follows {}", leader)};
    return true;
  };
  const auto scaled = [](int value, double ratio) {
    return std::max(static_cast<int>(std::lround(value * ratio)), 1);
  };

  const double clock_ratio = config.sm.clock_mhz / base.sm.clock_mhz;
  if (follows("l2.clock_mhz", "sm.clock_mhz", clock_ratio)) config.l2.clock_mhz *= clock_ratio;
  if (clock_ratio > 1 && follows("sm.tensor.max_clock_mhz", "sm.clock_mhz", clock_ratio))
    config.sm.tensor.max_clock_mhz *= clock_ratio;
  const double sm_ratio = 1.0 * config.sm.count / base.sm.count;
  if (follows("crossbar.gpcs", "sm.count", sm_ratio))
    config.crossbar.gpcs = scaled(base.crossbar.gpcs, sm_ratio);
  const double bus_ratio = 1.0 * config.dram.bus_bits / base.dram.bus_bits;
  if (follows("l2.slices", "dram.bus_bits", bus_ratio)) {
    const int partitions = std::max(config.l2.partitions, 1);
    config.l2.slices = scaled(base.l2.slices, bus_ratio / partitions) * partitions;
  }
  if (follows("compression.unit_bytes", "line_bytes", 1.0 * config.line_bytes / base.line_bytes))
    config.compression.unit_bytes =
        std::max(base.compression.unit_bytes * config.line_bytes / base.line_bytes, 32);
  if (!given.contains("compression.unit_bytes") && base.provenance.contains("compression.unit_bytes"))
    config.compression.unit_bytes = std::max(config.compression.unit_bytes, config.sector_bytes);
  const double slice_ratio = 1.0 * config.l2.slices / base.l2.slices;
  if (follows("crossbar.bridge_bytes_per_cycle", "l2.slices", slice_ratio)) {
    config.crossbar.bridge_bytes_per_cycle *= slice_ratio;
  }
}

/// A value from the base gives way to those that a layer sets. One that the layer sets itself is left for
/// validate() to refuse.
void follow_limits(GpuConfig& config, const GpuConfig& base, const std::set<std::string>& given) {
  if (base.provenance.size() < config_keys().size()) return;
  for (const ConfigLimit& limit : config_limits()) {
    if (limit.follow == nullptr || limit.holds(config) || given.contains(std::string(limit.key))) continue;
    if (!limit.holds(base)) continue;
    limit.follow(config);
    config.provenance[std::string(limit.key)] = {"assumed", config.provenance.find(limit.other)->second.place,
                                                 fmt::format("follows {}", limit.other)};
  }
}

void apply_settings(const std::vector<Setting>& settings, GpuConfig& config) {
  const GpuConfig base = config;
  std::set<std::string> given;
  for (const Setting& setting : settings) {
    find_config_key(setting.key, setting.provenance.place)
        .set(config, setting.value, setting.provenance.place);
    config.provenance[setting.key] = setting.provenance;
    given.insert(setting.key);
  }
  follow_proportions(config, base, given);
  follow_limits(config, base, given);
}

GpuConfig with_defaults_only() {
  GpuConfig config;
  for (const ConfigKey& key : config_keys()) {
    if (key.has_default) config.provenance[std::string(key.name)] = {"assumed", "the default", ""};
  }
  return config;
}

/// What is known of one architecture is only an assumption for another.
void assume_inherited(GpuConfig& config, const GpuConfig& base) {
  if (base.compute_capability == 0 ||
      (config.compute_capability == base.compute_capability && config.runs_cuda == base.runs_cuda))
    return;
  for (const auto& [key, inherited] : base.provenance) {
    Provenance& own = config.provenance[key];
    if (own.place == inherited.place && own.source != "assumed")
      own = {"assumed", own.place, "as on the " + base.name};
  }
}

/// A name may be spelt as on the box: "NVIDIA GeForce RTX 4090", "RX 7900 XTX" or "Arc-B580".
std::string embedded_name(const std::string& name) {
  std::string plain = lower_case(name);
  std::erase_if(plain, [](char letter) { return letter == ' ' || letter == '-' || letter == '_'; });
  for (const std::string_view brand :
       {"nvidia", "geforce", "tesla", "jetson", "agx", "amd", "radeon", "intel", "arc"}) {
    if (plain.starts_with(brand)) plain.erase(0, brand.size());
  }
  for (const char* series : {"rtx", "rx"}) {
    if (std::ranges::count(builtin_gpu_names(), series + plain) != 0) plain.insert(0, series);
  }
  // A file of the user's own may have such a name too.
  std::error_code ignored;
  return fmt::format("gpus/{}.yaml", fs::is_regular_file(name, ignored) ? lower_case(name) : plain);
}

/// `folder` is where a relative path starts; `place` is the line that named this config, if any.
GpuConfig load_chain(const std::string& name, const fs::path& folder, const std::string& place, int depth) {
  if (depth > kMaxBaseDepth) {
    throw InputError("{}the chain of bases is longer than {}: does it loop?", place, kMaxBaseDepth);
  }
  std::string file = embedded_name(name);
  std::string text;
  if (const auto builtin = find_embedded(embedded_configs(), file)) {
    text = *builtin;
  } else {
    file = (folder / name).string();
    std::error_code ignored;
    if (name.find_first_of("./") == std::string::npos && !fs::exists(file, ignored)) {
      throw InputError("{}unknown GPU '{}'{}. Built in: {}", place, name, suggest(name, builtin_gpu_names()),
                       join(builtin_gpu_names()));
    }
    text = read_text_file(file, kMaxYamlBytes);
  }

  Layer layer;
  for (const YamlEntry& entry : yaml_entries(parse_yaml(text, file), file))
    read_entry(entry, "", file, layer);
  const GpuConfig base =
      layer.base.empty() ? with_defaults_only()
                         : load_chain(layer.base, fs::path(file).parent_path(), layer.base_place, depth + 1);
  GpuConfig config = base;
  config.name = layer.name.empty() ? fs::path(file).stem().string() : layer.name;
  config.description = layer.description;
  config.fitted_to.insert(layer.fitted_to.begin(), layer.fitted_to.end());
  apply_settings(layer.settings, config);
  assume_inherited(config, base);
  return config;
}

/// Parsing takes longer than a small launch, and a sweep asks for the same GPU at each point.
GpuConfig load_builtin(const std::string& name) {
  static std::mutex mutex;
  static std::map<std::string, GpuConfig> loaded;
  const std::scoped_lock lock(mutex);
  if (!loaded.contains(name)) loaded[name] = load_chain(name, "", "", 0);
  return loaded[name];
}

}  // namespace

const std::vector<std::string>& builtin_gpu_names() {
  static const std::vector<std::string> names{"rtx4090",   "l40",     "rtx3090", "a40",     "a100", "h100",
                                              "h200",      "gh200",   "rtx5090", "rtx5080", "b200", "rtx4070",
                                              "rtx4060",   "rtx3060", "l4",      "a10",     "t4",   "orin",
                                              "rx7900xtx", "b580",    "a770"};
  return names;
}

bool is_builtin_config(const std::string& name) {
  return find_embedded(embedded_configs(), embedded_name(name)).has_value();
}

GpuConfig load_gpu(const std::string& name_or_path, const std::vector<Assignment>& overrides) {
  if (name_or_path.empty())
    throw InputError("--gpu: a name is empty. Built in: {}", join(builtin_gpu_names()));
  GpuConfig config =
      is_builtin_config(name_or_path) ? load_builtin(name_or_path) : load_chain(name_or_path, "", "", 0);
  return with_settings(std::move(config), overrides, name_or_path);
}

GpuConfig with_settings(GpuConfig config, const std::vector<Assignment>& overrides, std::string_view origin) {
  std::vector<Setting> settings;
  for (const auto& [key, value] : overrides) {
    if (lower_case(key) == "name") {
      config.name = value;
    } else {
      settings.push_back({lower_case(key), value, {"assumed", "--set gpu." + key, ""}});
    }
  }
  apply_settings(settings, config);
  validate(config, origin);
  return config;
}

std::string with_exact_units(const Assignment& setting) {
  const std::optional<Assignment> own = as_config_setting(setting);
  const auto key = std::ranges::find(config_keys(), own ? lower_case(own->key) : "", &ConfigKey::name);
  return key == config_keys().end() ? setting.value : key->with_exact_units(setting.value);
}

std::optional<Assignment> as_config_setting(const Assignment& setting) {
  constexpr std::string_view kPrefix = "gpu.";
  if (!lower_case(setting.key).starts_with(kPrefix)) return std::nullopt;
  return Assignment{setting.key.substr(kPrefix.size()), setting.value};
}

}  // namespace memwarp
