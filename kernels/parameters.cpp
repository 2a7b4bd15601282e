#include "kernels/parameters.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/error.hpp"

namespace memwarp {

std::string Parameter::values_text() const {
  if (const auto* choices = std::get_if<Choices>(&values)) return join(*choices);
  if (const auto* file = std::get_if<File>(&values))
    return fmt::format("{}, or {}", default_value, file->form);
  if (const auto* interval = std::get_if<Interval>(&values))
    return fmt::format("{} to {}", interval->minimum, interval->maximum);
  const auto& range = std::get<Range>(values);
  const std::string step = range.multiple_of == 1 ? "" : fmt::format("a multiple of {}, ", range.multiple_of);
  return fmt::format("{}{} to {}", step, range.minimum, range.maximum);
}

bool Parameter::names_file(const std::string& value) const {
  return std::holds_alternative<File>(values) && lower_case(value) != default_value;
}

Parameters::Value Parameters::parse(const Parameter& parameter, const std::string& text) {
  if (const auto* choices = std::get_if<Parameter::Choices>(&parameter.values)) {
    std::string word = lower_case(text);
    if (const auto on = parse_switch(word); on && choices->front() == "yes") word = *on ? "yes" : "no";
    if (std::ranges::find(*choices, word) != choices->end()) return word;
    throw InputError("{} is '{}'{}, but must be one of {}", parameter.name, text, suggest(text, *choices),
                     parameter.values_text());
  }
  if (std::holds_alternative<Parameter::File>(parameter.values)) return text;
  if (const auto* interval = std::get_if<Parameter::Interval>(&parameter.values)) {
    const auto number = parse_number(text);
    if (number && *number >= interval->minimum && *number <= interval->maximum) return *number;
    throw InputError("{} is '{}', but must be a number from {}", parameter.name, text,
                     parameter.values_text());
  }
  const auto& range = std::get<Parameter::Range>(parameter.values);
  const auto value = parse_bytes(text);
  if (!value || std::cmp_less(*value, range.minimum) || std::cmp_greater(*value, range.maximum) ||
      *value % range.multiple_of != 0) {
    throw InputError("{} is '{}', but must be a whole number: {}", parameter.name, text,
                     parameter.values_text());
  }
  return *value;
}

Parameters::Parameters(const std::string& workload, const std::vector<Parameter>& table,
                       const std::vector<Assignment>& settings) {
  std::vector<std::string> names;
  for (const Parameter& parameter : table) {
    names.push_back(parameter.name);
    values_.emplace_back(parameter.name, parse(parameter, parameter.default_value));
  }
  for (const auto& [key, text] : settings) {
    const auto index = static_cast<size_t>(std::ranges::find(names, lower_case(key)) - names.begin());
    if (index == names.size())
      throw InputError("{} has no parameter '{}'{}. It has: {}", workload, key, suggest(key, names),
                       join(names));
    values_[index].second = parse(table[index], text);
    given_.insert(names[index]);
    files_.erase(names[index]);
    if (table[index].names_file(text)) files_.insert(names[index]);
  }
}

const Parameters::Value& Parameters::find(std::string_view name) const {
  for (const auto& [key, value] : values_) {
    if (key == name) return value;
  }
  throw std::logic_error(fmt::format("no parameter is named '{}'", name));
}

void Parameters::settle(const std::string& name, const Value& value, std::string_view reason) {
  const Value& asked = find(name);
  const auto spelled = [](const Value& any) {
    return std::visit([](const auto& held) { return fmt::format("{}", held); }, any);
  };
  if (is_given(name) && !reason.empty() && asked != value && spelled(asked) != "auto")
    warnings_.push_back(
        fmt::format("{}={} is taken as {}: {}", name, spelled(asked), spelled(value), reason));
  std::ranges::find(values_, name, &std::pair<std::string, Value>::first)->second = value;
}

Parameter switch_parameter(const std::string& name, bool on, const std::string& meaning) {
  return {name, on ? "yes" : "no", Parameter::Choices{"yes", "no"}, meaning};
}

nlohmann::ordered_json Parameters::to_json() const {
  auto json = nlohmann::ordered_json::object();
  for (const auto& entry : values_)
    std::visit([&](const auto& value) { json[entry.first] = value; }, entry.second);
  return json;
}

}  // namespace memwarp
