#include "sim/study/plan_inputs.hpp"

#include <algorithm>
#include <set>

#include "common/error.hpp"
#include "common/inputs.hpp"
#include "hwmodels/config/loader.hpp"
#include "kernels/user/workload_file.hpp"
#include "sim/study/plan_paths.hpp"
#include "sim/study/work.hpp"
#include "traces/ptx/compile/cache.hpp"
#include "traces/ptx/compile/compiled_files.hpp"

namespace memwarp {
namespace {

/// Reads what a file names in turn.
void read_ahead(const std::function<void()>& read) {
  try {
    read();
  } catch (const InputError&) {
    return;  // The run reports the mistake, unless its settings mend it.
  }
}

/// Of the file as the command read it, which it may no longer be.
std::string version_when_read(const fs::path& path, const InputFile& input,
                              std::string (*version)(const fs::path&)) {
  if (input.text) return ptx::digest(*input.text);
  const auto is_unchanged = [&] { return file_stamp(rereadable(path)) == input.stamp; };
  const std::string found = is_unchanged() ? version(path) : "";
  return !found.empty() && is_unchanged() ? found : std::string(ptx::FileSet::kUnknownVersion);
}

std::string relative_name(const fs::path& path) {
  const std::string name = path.lexically_normal().lexically_proximate(fs::current_path());
  return name.ends_with('/') ? name.substr(0, name.size() - 1) : name;
}

/// One set of portable_inputs(). A file that was there but was not read has no digest.
struct PortableSet {
  std::map<std::string, std::string> files;
  std::set<std::string> folders;

  /// Whether the search for one of its headers would have met this file.
  bool would_have_met(const fs::path& path) const {
    return std::ranges::any_of(folders, [&](const std::string& folder) {
      const std::string name = "/" + path.lexically_relative(folder).string();
      return std::ranges::any_of(files, [&](const auto& file) {
        return !file.second.empty() && ("/" + file.first).ends_with(name);
      });
    });
  }

  std::optional<std::string> first_surprise(const PortableSet& other) const {
    for (const auto& [path, digest] : other.files) {
      if (digest.empty()) continue;
      const auto own = files.find(path);
      if (digest == ptx::FileSet::kUnknownVersion ||
          (own == files.end() ? would_have_met(path) : !own->second.empty() && own->second != digest))
        return path;
    }
    return std::nullopt;
  }
};

std::vector<PortableSet> portable_sets(const nlohmann::ordered_json& list) {
  std::vector<PortableSet> sets;
  for (const auto& set : list) {
    sets.push_back({set.at("files").get<std::map<std::string, std::string>>(),
                    set.at("folders").get<std::set<std::string>>()});
  }
  return sets;
}

}  // namespace

void note_inputs(const Plan& plan) {
  std::set<std::string> names{fs::path(plan.workload) / "config.json"};
  if (!is_builtin_workload(plan.workload)) names.insert(plan.workload);
  std::set<std::string> gpus;
  for (size_t point = 0; point < plan.point_count(); ++point) gpus.insert(plan.gpu_of(point));
  for (const std::string& gpu : gpus) {
    if (!is_builtin_config(gpu)) read_ahead([&] { load_gpu(gpu); });
  }
  if (plan.is_trace) {
    note_input(plan.workload);
    std::ranges::copy(accel_sim_files(plan.workload), std::inserter(names, names.end()));
  } else if (is_workload_file(plan.workload)) {
    read_ahead([&] { load_workload_file(plan.workload, {}, {}); });
  }
  Plan copy = plan;
  change_paths(copy, [&](const std::string& path) {
    names.insert({path, path.substr(0, path.rfind(':'))});
    return path;
  });
  for (const std::string& name : names) {
    if (!file_stamp(name).empty()) note_input(name);
  }
}

std::vector<std::string> accel_sim_files(const fs::path& folder) {
  std::vector<std::string> files{folder / "kernelslist.g"};
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("kernel-") && name.find(".trace") != std::string::npos)
      files.push_back(entry.path());
  }
  return files;
}

std::vector<ptx::FileSet> input_sets() {
  std::vector<ptx::FileSet> sets = ptx::headers_so_far();
  for (const auto& [path, input] : inputs_so_far())
    sets.emplace_back().files[path] = version_when_read(path, input, ptx::file_version);
  return sets;
}

void adopt_inputs(const ptx::FileSet& set) {
  if (!set.folders.empty()) return ptx::note_compiled(set);
  for (const auto& [path, version] : set.files) note_input(path);
}

nlohmann::ordered_json portable_inputs() {
  std::vector<PortableSet> sets(1);
  for (const auto& [path, input] : inputs_so_far())
    sets.front().files[relative_name(path)] = version_when_read(path, input, ptx::file_digest);
  for (const ptx::FileSet& headers : ptx::headers_so_far()) {
    if (headers.files.empty()) continue;
    PortableSet& set = sets.emplace_back();
    for (const std::string& path : headers.namesakes) set.files[relative_name(path)] = "";
    for (const auto& [path, version] : headers.files) set.files[relative_name(path)] = version;
    for (const std::string& folder : headers.folders) set.folders.insert(relative_name(folder));
  }
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  for (const PortableSet& set : sets) list.push_back({{"files", set.files}, {"folders", set.folders}});
  return list;
}

std::optional<std::string> differing_input(const nlohmann::ordered_json& one,
                                           const nlohmann::ordered_json& other) {
  const std::vector<PortableSet> other_sets = portable_sets(other);
  for (const PortableSet& first : portable_sets(one)) {
    for (const PortableSet& second : other_sets) {
      if (auto path = first.first_surprise(second)) return path;
      if (auto path = second.first_surprise(first)) return path;
    }
  }
  return std::nullopt;
}

}  // namespace memwarp
