#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <variant>
#include <vector>

#include "common/text.hpp"

namespace memwarp {

/// One parameter of a built-in workload. Parsing, `list` and the manual all come from these.
struct Parameter {
  struct Range {
    int64_t minimum;
    int64_t maximum;
    int64_t multiple_of = 1;
  };
  using Choices = std::vector<std::string>;

  std::string name;
  std::string default_value;
  std::variant<Range, Choices> values;
  std::string meaning;

  std::string values_text() const;
};

/// A value for each parameter of a table, checked against it.
class Parameters {
 public:
  Parameters(const std::string& workload, const std::vector<Parameter>& table,
             const std::vector<Assignment>& settings);

  uint64_t number(std::string_view name) const { return std::get<uint64_t>(find(name)); }
  const std::string& choice(std::string_view name) const { return std::get<std::string>(find(name)); }
  nlohmann::ordered_json to_json() const;

 private:
  using Value = std::variant<uint64_t, std::string>;

  static Value parse(const Parameter& parameter, const std::string& text);
  const Value& find(std::string_view name) const;

  std::vector<std::pair<std::string, Value>> values_;
};

}  // namespace memwarp
