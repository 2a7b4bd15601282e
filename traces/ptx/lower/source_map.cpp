#include "traces/ptx/lower/source_map.hpp"

#include <algorithm>

#include "common/files.hpp"
#include "traces/ptx/compile/libraries.hpp"

namespace memwarp::ptx {

uint32_t SourceMap::intern(const std::string& file) {
  const auto index = static_cast<uint32_t>(std::ranges::find(files_, file) - files_.begin());
  if (index == files_.size()) files_.push_back(file);
  return index;
}

/// The compiler makes the source's name absolute. The user knows it by the name that they gave.
std::string SourceMap::file_name(uint32_t index) const {
  const auto found = module_->files.find(index);
  if (found == module_->files.end()) return module_->name;
  const std::string& name = found->second;
  if (fs::path(name).filename() == fs::path(source_file_).filename()) return source_file_;
  // A header in the source's top folder is named alike, whatever folder it was compiled and cached from.
  const std::string top = "/" + source_file_.substr(0, source_file_.find('/') + 1);
  for (const auto& [number, other] : module_->files) {
    if (top.size() == 1 || !other.ends_with("/" + source_file_)) continue;
    const std::string start = other.substr(0, other.size() - source_file_.size() - 1);
    if (name.starts_with(start + top)) return name.substr(start.size() + 1);
  }
  return name;
}

bool SourceMap::is_library(uint32_t index) {
  const auto [entry, added] = is_library_.try_emplace(index);
  if (!added) return entry->second;
  const std::string name = file_name(index);
  entry->second = name != source_file_ && is_library_source(name);
  return entry->second;
}

bool SourceMap::is_installed(uint32_t index) {
  const auto [entry, added] = is_installed_.try_emplace(index);
  const auto is_built_in = [](const std::string& name) {
    return name.find("__nv_nvrtc") != std::string::npos;
  };
  if (added) entry->second = is_built_in(file_name(index)) || is_installed_header(file_name(index));
  return entry->second;
}

SourceLine SourceMap::locate(const Statement& statement) {
  if (!statement.location) return {intern(module_->name), statement.ptx_line};
  const Location* location = &module_->locations[*statement.location];
  const Location* users = location;
  while (users->inlined_at && is_library(users->file)) users = &module_->locations[*users->inlined_at];
  if (!is_library(users->file)) location = users;
  // A kernel that is all a library's keeps that library's lines, but not those of the toolkit's intrinsics.
  while (location != users && is_installed(location->file))
    location = &module_->locations[*location->inlined_at];
  return {intern(file_name(location->file)), location->line};
}

}  // namespace memwarp::ptx
