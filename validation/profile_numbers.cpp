#include "validation/profile_numbers.hpp"

#include <algorithm>
#include <map>

#include "common/text.hpp"

namespace memwarp {

void NumberStyle::observe(std::string_view text) {
  const size_t last = text.find_last_of(".,");
  if (last == std::string_view::npos || text.find_first_not_of("0123456789.,-") != std::string_view::npos)
    return;
  const size_t first = text.find_first_of(".,");
  // Thousands come in threes, never after a lone zero, and only they can be marked twice.
  const bool repeated = first != last && text[first] == text[last];
  const bool decimal =
      !repeated && (first != last || text.size() - last != 4 || last > 3 || text.starts_with('0'));
  if (repeated && text.size() - last != 4) return;
  if (decimal || repeated) votes_for_comma_ += (text[last] == ',') == decimal ? 1 : -1;
}

std::optional<double> NumberStyle::read(std::string_view text) const {
  const char decimal = decimal_mark();
  std::string plain;
  for (const char character : text) {
    // Some locales group digits with an apostrophe, or with a space that may take several bytes.
    const bool groups = character == ',' || character == '.' || character == '\'' || character == ' ' ||
                        static_cast<unsigned char>(character) > 0x7f;
    if (character == decimal || !groups) plain += character == decimal ? '.' : character;
  }
  return parse_number(plain);
}

double unit_scale(std::string_view unit) {
  static const std::map<std::string_view, double> times{{"ns", 1},        {"us", 1e3},    {"ms", 1e6},
                                                        {"s", 1e9},       {"nsecond", 1}, {"usecond", 1e3},
                                                        {"msecond", 1e6}, {"second", 1e9}};
  if (const auto time = times.find(unit); time != times.end()) return time->second;
  static const std::map<char, double> prefixes{{'K', 1e3}, {'M', 1e6}, {'G', 1e9}, {'T', 1e12}};
  const auto prefix = unit.size() > 1 && std::islower(static_cast<unsigned char>(unit[1])) != 0
                          ? prefixes.find(unit[0])
                          : prefixes.end();
  return prefix == prefixes.end() ? 1 : prefix->second;
}

}  // namespace memwarp
