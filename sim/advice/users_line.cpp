#include "sim/advice/users_line.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cctype>

#include "common/text.hpp"
#include "traces/ptx/compile/compiled_files.hpp"
#include "traces/ptx/compile/libraries.hpp"
#include "traces/ptx/parse/module.hpp"

namespace memwarp {
namespace {

/// The length of the longest name after a "::" that the kernel's name holds too.
size_t likeness(std::string_view line, const std::string& kernel) {
  line = line.substr(0, line.find("//"));
  size_t longest = 0;
  for (size_t at = 0; (at = line.find("::", at)) != std::string_view::npos;) {
    const std::string_view rest = line.substr(at += 2);
    const std::string_view name(rest.begin(), std::ranges::find_if(rest, [](unsigned char letter) {
                                  return std::isalnum(letter) == 0 && letter != '_';
                                }));
    if (kernel.find(name) != std::string::npos) longest = std::max(longest, name.size());
  }
  return longest;
}

}  // namespace

void point_at_users_line(Advice& advice, const std::string& source) {
  if (!lower_case(source).ends_with(".cu") || !ptx::was_compiled(source) || advice.path == source ||
      !ptx::is_library_source(advice.path))
    return;
  const std::vector<std::string> lines = split(read_text_file(source, ptx::kMaxSourceBytes), '\n');
  const auto likest = std::ranges::max_element(
      lines, {}, [&](const std::string& line) { return likeness(line, advice.kernel); });
  advice.text +=
      fmt::format(" In the library, this is {}:{}.", fs::path(advice.path).filename().string(), advice.line);
  advice.path = source;
  advice.line = static_cast<uint32_t>(likest - lines.begin()) + 1;
}

}  // namespace memwarp
