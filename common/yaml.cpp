#include "common/yaml.hpp"

#include <algorithm>
#include <set>

#include "common/error.hpp"
#include "common/text.hpp"

namespace memwarp {
namespace {

std::string place_of(const YAML::Mark& mark, const std::string& file) {
  return fmt::format("{}:{}", file, std::max(mark.line, 0) + 1);
}

}  // namespace

std::string YamlEntry::scalar() const {
  if (!value.IsScalar()) throw InputError("{}: '{}' needs a single value", place, key);
  return value.Scalar();
}

YAML::Node parse_yaml(const std::string& text, const std::string& file) {
  // yaml-cpp does not take a lone carriage return for the end of a line, as YAML does.
  std::string lines = text;
  if (lines.find('\n') == std::string::npos) std::ranges::replace(lines, '\r', '\n');
  try {
    const std::vector<YAML::Node> documents = YAML::LoadAll(lines);
    const auto is_filled = [](const YAML::Node& document) { return !document.IsNull(); };
    const auto first = std::ranges::find_if(documents, is_filled);
    if (first == documents.end()) return {};
    if (const auto second = std::find_if(first + 1, documents.end(), is_filled); second != documents.end())
      throw InputError("{}: a second YAML document starts here. Remove the '---' above it",
                       place_of(second->Mark(), file));
    return *first;
  } catch (const YAML::Exception& error) {
    // This is what yaml-cpp says when it runs into its limit on nesting.
    if (error.msg == YAML::ErrorMsg::BAD_FILE)
      throw InputError("{}: the YAML is nested too deep", place_of(error.mark, file));
    const bool has_tabs = lines.find("\n\t") != std::string::npos;
    throw InputError("{}: not valid YAML: {}{}", place_of(error.mark, file), error.msg,
                     has_tabs ? ". Indent with spaces, not tabs" : "");
  }
}

std::string YamlEntry::scalar_or_list() const {
  if (!value.IsSequence()) return scalar();
  std::vector<std::string> items;
  for (const YAML::Node& item : value) items.push_back(YamlEntry{key, item, place}.scalar());
  return join(items, ",");
}

std::vector<YamlEntry> yaml_items(const YamlEntry& list, const std::string& file) {
  if (!list.value.IsSequence()) return list.value.IsNull() ? std::vector<YamlEntry>{} : std::vector{list};
  std::vector<YamlEntry> items;
  for (const YAML::Node& item : list.value)
    items.push_back(
        {list.key, item, item.IsNull() ? list.place : place_of(item.Mark(), file), list.spelling});
  return items;
}

std::vector<YamlEntry> yaml_entries(const YAML::Node& mapping, const std::string& file) {
  if (!mapping.IsMap())
    throw InputError("{}: expected lines of 'key: value'", place_of(mapping.Mark(), file));
  std::vector<YamlEntry> entries;
  std::set<std::string> seen;
  for (const auto& pair : mapping) {
    const YamlEntry entry{lower_case(pair.first.Scalar()), pair.second, place_of(pair.first.Mark(), file),
                          pair.first.Scalar()};
    if (!seen.insert(entry.key).second) throw InputError("{}: '{}' is given twice", entry.place, entry.key);
    entries.push_back(entry);
  }
  return entries;
}

}  // namespace memwarp
