#include "traces/ptx/compile/macros.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <map>

#include "common/text.hpp"

namespace memwarp::ptx {
namespace {

constexpr std::string_view kSpellingTest = R"(
#define MEMWARP_QUOTE(...) #__VA_ARGS__
#define MEMWARP_SPELLING(...) MEMWARP_QUOTE(__VA_ARGS__)
__host__ __device__ constexpr bool memwarp_same(const char* memwarp_a, const char* memwarp_b) {
  while (*memwarp_a && *memwarp_a == *memwarp_b) ++memwarp_a, ++memwarp_b;
  return *memwarp_a == *memwarp_b;
}
)";

/// For each macro that stands after `#directive`, the number of the first such line.
std::map<std::string, size_t> lines_of_directive(const std::vector<std::string>& lines,
                                                 std::string_view directive) {
  std::map<std::string, size_t> found;
  for (size_t index = 0; index < lines.size(); ++index) {
    if (!lines[index].starts_with('#')) continue;
    std::string_view rest = trim(std::string_view(lines[index]).substr(1));
    if (!rest.starts_with(directive)) continue;
    rest = trim(rest.substr(directive.size()));
    found.try_emplace(std::string(rest.substr(0, rest.find_first_of(" \t(/"))), index + 1);
  }
  return found;
}

bool is_tested(const std::vector<std::string>& lines, const std::string& name) {
  return std::ranges::any_of(lines, [&](std::string_view line) {
    return line.starts_with('#') && trim(line.substr(1)).starts_with("if") &&
           line.find(name) != std::string_view::npos;
  });
}

}  // namespace

std::string with_macros(const KernelSource& source) {
  std::string file = source.name;
  std::erase_if(file, [](char letter) { return letter == '"' || letter == '\\' || letter == '\n'; });
  const std::vector<std::string> lines = split(source.defines.empty() ? "" : source.text, '\n');
  const auto defined = lines_of_directive(lines, "define");
  const auto undefined = lines_of_directive(lines, "undef");
  std::string definitions;
  std::string tests;
  for (const std::string& define : source.defines) {
    const size_t equals = define.find('=');
    const std::string name = define.substr(0, equals);
    const std::string value = equals == std::string::npos ? "1" : define.substr(equals + 1);
    definitions += fmt::format("#define {} {}\n", name, value);
    // A file's headers may define it too.
    if ((!source.is_file && !defined.contains(name)) || name.find('(') != std::string::npos) continue;
    if (undefined.contains(name)) {
      // An #undef before the #define shows that the change is meant. One after it only tidies up, and would
      // hide the definition from the test.
      if (!defined.contains(name) || undefined.at(name) < defined.at(name) || is_tested(lines, name))
        continue;
      tests += fmt::format("#undef {}\n{}\n\n", name, lines[defined.at(name) - 1]);
    }
    tests += fmt::format(
        "#undef MEMWARP_GIVEN\n#define MEMWARP_GIVEN {1}\n#ifdef {0}\n#line {2} \"{3}\"\n"
        "static_assert(memwarp_same(MEMWARP_SPELLING({0}), MEMWARP_SPELLING(MEMWARP_GIVEN)), \"the source "
        "defines {0} itself, so the value given for it would be lost. Put that #define under #ifndef "
        "{0}\");\n"
        "#endif\n",
        name, value, defined.contains(name) ? defined.at(name) : 1, defined.contains(name) ? file : "-D");
  }
  return fmt::format("{}#line 1 \"{}\"\n{}{}{}", definitions, file, source.text,
                     tests.empty() ? "" : kSpellingTest, tests);
}

}  // namespace memwarp::ptx
