#pragma once

#include <nlohmann/json_fwd.hpp>
#include <set>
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
  /// Any number from `minimum` to `maximum`.
  struct Interval {
    double minimum;
    double maximum;
  };
  /// A path, or the parameter's default, which is a word that stands for no file.
  struct File {
    std::string form;
  };
  using Choices = std::vector<std::string>;

  std::string name;
  std::string default_value;
  std::variant<Range, Choices, Interval, File> values;
  std::string meaning;

  std::string values_text() const;
  bool names_file(const std::string& value) const;
};

/// A value for each parameter of a table, checked against it.
class Parameters {
 public:
  using Value = std::variant<uint64_t, double, std::string>;

  Parameters(const std::string& workload, const std::vector<Parameter>& table,
             const std::vector<Assignment>& settings);

  uint64_t number(std::string_view name) const { return std::get<uint64_t>(find(name)); }
  double real(std::string_view name) const { return std::get<double>(find(name)); }
  const std::string& text(std::string_view name) const { return std::get<std::string>(find(name)); }
  bool is_on(std::string_view name) const { return text(name) == "yes"; }
  bool is_given(const std::string& name) const { return given_.contains(name); }
  bool names_file(const std::string& name) const { return files_.contains(name); }

  /// Records the value that is really used, where a format, a file or the GPU decides it. If there is a
  /// `reason` and the user asked for another value, that is a warning.
  void settle(const std::string& name, const Value& value, std::string_view reason = {});
  const std::vector<std::string>& warnings() const { return warnings_; }
  nlohmann::ordered_json to_json() const;

 private:
  static Value parse(const Parameter& parameter, const std::string& text);
  const Value& find(std::string_view name) const;

  std::vector<std::pair<std::string, Value>> values_;
  std::set<std::string> given_;
  std::set<std::string> files_;
  std::vector<std::string> warnings_;
};

/// A parameter that is "yes" or "no".
Parameter switch_parameter(const std::string& name, bool on, const std::string& meaning);

}  // namespace memwarp
