#include <algorithm>
#include <set>

#include "common/error.hpp"
#include "common/text.hpp"
#include "kernels/weights/checkpoint.hpp"
#include "traces/file/json_text.hpp"

namespace memwarp {
namespace {

using Paths = std::vector<fs::path>;

bool has_ending(const fs::path& path, std::string_view ending) {
  return lower_case(path.filename().string()).ends_with(ending);
}

void require_few(uint64_t files, const fs::path& path) {
  if (files > Checkpoint::kMaxFiles)
    throw InputError("{}: a checkpoint may have {} files at most", path.string(), Checkpoint::kMaxFiles);
}

Paths shards_in_index(const fs::path& index) {
  using Json = nlohmann::json;
  constexpr uint64_t kMaxIndexBytes = 48 << 20;
  std::set<std::string> names;
  bool is_in_map = false;
  // Nothing is kept but the files' names.
  const auto visit = [&](int depth, Json::parse_event_t event, const Json& json) {
    using enum Json::parse_event_t;
    if (depth == 1 && event == key) is_in_map = json == "weight_map";
    if (is_in_map && depth == 2 && event == value && json.is_string()) names.insert(json.get<std::string>());
    require_few(names.size(), index);
    return depth == 0 || (is_in_map && depth == 1 && (event == key || event == object_start));
  };
  parse_unordered_json(read_text_file(index, kMaxIndexBytes), index, visit);
  if (names.empty())
    throw InputError(
        "{}: this JSON has no weight_map, so it is no index of a checkpoint. Give the model's folder",
        index.string());
  Paths shards;
  for (const std::string& name : names) {
    if (fs::path(name).filename() != name || name.starts_with('.'))
      throw InputError("{}: the shard '{:.80}' is not in the index's own folder", index.string(), name);
    shards.push_back(index.parent_path() / name);
  }
  return shards;
}

/// Of MODEL-00002-of-00003.gguf, all three. Of any other name, itself.
Paths parts_of(const fs::path& file) {
  constexpr std::string_view kForm = "-00001-of-00003.gguf";
  const std::string name = file.string();
  const size_t stem = name.size() - std::min(name.size(), kForm.size());
  if (!has_ending(file, ".gguf") || name.size() < kForm.size() || name.substr(stem + 6, 4) != "-of-")
    return {file};
  const uint64_t count = parse_unsigned(name.substr(stem + 10, 5)).value_or(0);
  if (count == 0 || !parse_unsigned(name.substr(stem + 1, 5))) return {file};
  require_few(count, file);
  Paths parts;
  for (uint64_t part = 1; part <= count; ++part)
    parts.emplace_back(fmt::format("{}{:05}{}", name.substr(0, stem + 1), part, name.substr(stem + 6)));
  return parts;
}

Paths files_in_folder(const fs::path& folder) {
  std::set<fs::path> indices;
  std::set<fs::path> safetensors;
  std::set<fs::path> models;
  std::error_code unreadable;
  for (const fs::path& path : fs::directory_iterator(folder, unreadable)) {
    const std::string name = lower_case(path.filename().string());
    if (name.starts_with('.')) continue;
    if (name.ends_with(".safetensors.index.json")) indices.insert(path);
    if (name.ends_with(".safetensors")) safetensors.insert(path);
    // The other is the vision encoder that goes with a model.
    if (name.ends_with(".gguf") && !name.starts_with("mmproj")) models.insert(parts_of(path).front());
  }
  if (safetensors.contains(folder / "model.safetensors")) return {folder / "model.safetensors"};
  if (indices.contains(folder / "model.safetensors.index.json"))
    return shards_in_index(folder / "model.safetensors.index.json");
  if (indices.size() == 1) return shards_in_index(*indices.begin());
  require_few(safetensors.size(), folder);
  if (!safetensors.empty()) return {safetensors.begin(), safetensors.end()};
  if (models.size() > 1)
    throw InputError("{}: name one of its {} GGUF models, such as {}", folder.string(), models.size(),
                     models.begin()->string());
  return models.empty() ? Paths{} : parts_of(*models.begin());
}

void require_downloaded(const fs::path& file, const fs::path& whole) {
  constexpr uint64_t kMaxPointerBytes = 1024;
  std::error_code missing;
  const uint64_t size = fs::file_size(file, missing);
  if (missing && file != whole)
    throw InputError("{}: its part {} is missing", whole.string(), file.filename().string());
  if (size < kMaxPointerBytes && read_file(file, kMaxPointerBytes).starts_with("version https://git-lfs"))
    throw InputError("{}: this is a Git LFS pointer, and not the weights. Run 'git lfs pull'", file.string());
}

}  // namespace

Paths checkpoint_files(const fs::path& path) {
  std::error_code ignored;
  Paths files = fs::is_directory(path, ignored) ? files_in_folder(path)
                : has_ending(path, ".json")     ? shards_in_index(path)
                                                : parts_of(path);
  for (const fs::path& file : files) require_downloaded(file, path);
  return files;
}

}  // namespace memwarp
