#include "kernels/user/workload_scope.hpp"

#include <algorithm>

#include "common/expression.hpp"

namespace memwarp {
namespace {

uint64_t inline_bytes(const ValueSpec& spec) {
  uint64_t bytes = spec.plain.is_buffer() && !spec.names_buffer ? spec.plain.shape.bytes() : 0;
  for (const ValueSpec& field : spec.fields) bytes += inline_bytes(field);
  return bytes;
}

}  // namespace

GivenValue ValueSpec::realise(const DeviceMemory& memory) const {
  GivenValue value{.kind = GivenValue::Kind::kStructure};
  if (!fields.empty()) {
    for (const ValueSpec& field : fields) value.fields.push_back(field.realise(memory));
  } else if (names_buffer || !plain.is_buffer()) {
    value = GivenValue::from_spec(plain, memory);
  } else {
    DeviceMemory scratch(kMaxValueBytes);
    plain.realise(scratch, 0);
    const std::span<std::byte> bytes = scratch.buffers().front().as<std::byte>();
    value = {
        .kind = GivenValue::Kind::kArray, .type = plain.shape.type, .bytes = {bytes.begin(), bytes.end()}};
  }
  value.name = key;
  return value;
}

const std::string& WorkloadScope::parameter(std::string_view name) const {
  std::vector<std::string> names;
  for (const auto& [key, value] : parameters) {
    if (lower_case(key) == lower_case(name)) return value;
    names.push_back(key);
  }
  throw InputError("there is no parameter '{}'{}", name, suggest(name, names));
}

int64_t WorkloadScope::evaluate(std::string_view expression) const {
  return evaluate_expression(expression, [&](std::string_view name) {
    const auto value = parse_integer(parameter(name));
    if (!value)
      throw InputError("the parameter {} is '{}', which is not a whole number", name, parameter(name));
    return *value;
  });
}

std::string WorkloadScope::text(const YamlEntry& entry) const {
  std::string text = entry.scalar();
  for (size_t start = 0; (start = text.find("${", start)) != std::string::npos;) {
    const size_t end = text.find('}', start);
    if (end == std::string::npos || text.size() > kMaxYamlBytes)
      throw InputError("{}: a '${{' is not closed, or the text grows past 1 MiB", entry.place);
    const std::string value = at_place(
        entry, [&] { return parameter(trim(std::string_view(text).substr(start + 2, end - start - 2))); });
    text.replace(start, end + 1 - start, value);
    start += value.size();
  }
  return text;
}

std::string WorkloadScope::path(const YamlEntry& entry) const {
  const std::string name = text(entry);
  return fs::path(file).parent_path() / name.substr(name.starts_with('@') ? 1 : 0);
}

uint64_t WorkloadScope::number(const YamlEntry& entry, uint64_t minimum, uint64_t maximum) const {
  const std::string expression = text(entry);
  const int64_t value = at_place(entry, [&] { return evaluate(expression); });
  if (std::cmp_less(value, minimum) || std::cmp_greater(value, maximum))
    throw InputError("{}: {} is {}, but must be from {} to {}", entry.place, entry.key, value, minimum,
                     maximum);
  return value;
}

ArgumentSpec WorkloadScope::argument(const YamlEntry& entry) const {
  std::string spec = entry.value.IsNull() ? "null" : text(entry);
  if (spec.starts_with('@')) spec = "@" + path(entry);
  const auto text_of = [&](std::string_view name) {
    const bool is_name = std::ranges::count(parameters, name, &Assignment::key) != 0;
    return is_name ? std::optional(parameter(name)) : std::nullopt;
  };
  return at_place(entry, [&] {
    return ArgumentSpec::parse(entry.spelling,
                               with_numbers(spec, std::bind_front(&WorkloadScope::evaluate, this), text_of),
                               "the value");
  });
}

std::vector<ValueSpec> WorkloadScope::values(const YamlEntry& entry, int depth) {
  const bool has_keys = entry.value.IsMap();
  std::vector<ValueSpec> all;
  for (const YamlEntry& item : has_keys ? yaml_entries(entry.value, file) : yaml_items(entry, file)) {
    ValueSpec& one = all.emplace_back(value(item, depth));
    one.key = has_keys ? item.spelling : "";
    one.place = item.place;
  }
  return all;
}

ValueSpec WorkloadScope::value(const YamlEntry& entry, int depth) {
  if (depth > kMaxNesting || ++fields_read > kMaxFields)
    throw InputError("{}: structures may be nested {} deep, and a file may have {} values", entry.place,
                     kMaxNesting, with_commas(kMaxFields));
  if (entry.value.IsMap() || entry.value.IsSequence()) {
    ValueSpec structure{.fields = values(entry, depth + 1)};
    if (structure.fields.empty()) throw InputError("{}: a structure needs a field", entry.place);
    if (inline_bytes(structure) > kMaxValueBytes)
      throw InputError("{}: the structure '{}' is larger than 64 KiB", entry.place, entry.spelling);
    return structure;
  }
  if (entry.value.IsScalar() && text(entry).find_first_of("[:@") == std::string::npos &&
      text(entry) != "null") {
    if (parse_number(text(entry)))
      throw InputError("{}: a number needs its type, as in i32:{}", entry.place, text(entry));
    return {buffer(text(entry), entry), true};
  }
  const ArgumentSpec plain = argument(entry);
  if (plain.is_buffer() && plain.shape.bytes() > kMaxValueBytes)
    throw InputError(
        "{}: an array that is passed by value may have 64 KiB. List it under 'buffers' to pass its address",
        entry.place);
  return {plain};
}

}  // namespace memwarp
