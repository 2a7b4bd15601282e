#include "traces/ptx/compile/names.hpp"

#include <algorithm>
#include <boost/core/demangle.hpp>

#include "common/error.hpp"
#include "common/text.hpp"
#include "traces/ptx/compile/cache.hpp"
#include "traces/ptx/compile/libraries.hpp"

namespace memwarp::ptx {
namespace {

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

/// Namespaces and template arguments may be left out.
bool loosely_matches(const std::string& full, const std::string& wanted) {
  const std::string name = wanted.find('<') == std::string::npos ? full.substr(0, full.find('<')) : full;
  return without_spaces("::" + name).ends_with("::" + without_spaces(wanted));
}

/// The demangled symbol, split where its parameter list starts.
std::pair<std::string, std::string> name_and_parameters(const std::string& symbol) {
  const std::string text = symbol.starts_with("_Z") ? boost::core::demangle(symbol.c_str()) : symbol;
  int depth = 0;
  for (size_t at = text.ends_with(')') ? text.size() : 0; at-- > 0;) {
    depth += text[at] == ')' ? 1 : 0;
    if (text[at] == '(' && --depth == 0)
      return {text.substr(0, at), text.substr(at + 1, text.size() - at - 2)};
  }
  return {text, ""};
}

/// The demangler refuses a symbol of over 1,024 characters. It takes its start, if that is closed again.
std::string start_of_long_name(const std::string& symbol) {
  constexpr size_t kLongestStart = 400;
  constexpr size_t kMostOpenLevels = 32;
  for (size_t end = std::min(symbol.size(), kLongestStart); end > 2; --end) {
    for (std::string start = symbol.substr(0, end); start.size() <= end + kMostOpenLevels; start += 'E') {
      if (std::string name = boost::core::demangle(start.c_str()); name != start) return name;
    }
  }
  return symbol;
}

/// Takes out the namespaces of template arguments, and those that only hold a library's version.
std::string without_namespaces(std::string_view name) {
  std::string plain;
  size_t word = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    const bool ends_scope = name.substr(at).starts_with("::") && word < plain.size();
    if (ends_scope &&
        (plain.find('<') != std::string::npos || plain.find("_SM_", word) != std::string::npos)) {
      plain.resize(word);
      ++at;
      continue;
    }
    plain += name[at];
    if (std::isalnum(static_cast<unsigned char>(name[at])) == 0 && name[at] != '_') word = plain.size();
  }
  return plain;
}

bool is_of_library(const Module& module, const Function& kernel) {
  const auto located =
      std::ranges::find_if(kernel.statements, [](const Statement& one) { return one.location.has_value(); });
  if (located == kernel.statements.end()) return false;
  const Location* location = &module.locations[*located->location];
  while (location->inlined_at) location = &module.locations[*location->inlined_at];
  return module.files.contains(location->file) && is_library_source(module.files.at(location->file));
}

/// CUB brings an empty kernel into every file, and Thrust its own beside the user's.
void keep_likely_kernels(const Module& module, std::vector<const Function*>& kernels) {
  std::erase_if(kernels, [&](const Function* kernel) {
    return kernel->statements.size() <= 1 && is_of_library(module, *kernel);
  });
  const auto is_foreign = [&](const Function* kernel) { return is_of_library(module, *kernel); };
  if (!std::ranges::all_of(kernels, is_foreign)) std::erase_if(kernels, is_foreign);
}

}  // namespace

std::string source_name(const std::string& symbol) {
  const std::string name = name_and_parameters(symbol).first;
  return name.starts_with("void ") ? name.substr(name.find(' ') + 1) : name;
}

std::string readable_name(const std::string& symbol) {
  constexpr size_t kLongest = 120;
  std::string name = source_name(symbol);
  if (name.size() <= kLongest) return name;
  const bool is_mangled = name.starts_with("_Z");
  name = without_namespaces(is_mangled ? start_of_long_name(symbol) : name);
  // CUB's symbols change with its version and with the GPU.
  const std::string tag = digest(is_mangled ? symbol : name).substr(0, 4);
  if (is_mangled || name.size() > kLongest)
    name = name.substr(0, name.rfind(", ", kLongest)).substr(0, kLongest) + " ...>";
  return fmt::format("{} #{}", name, tag);
}

std::vector<std::string> parameter_types(const std::string& symbol) {
  std::vector<std::string> types;
  std::string type;
  int depth = 0;
  for (const char character : name_and_parameters(symbol).second + ",") {
    depth += character == '<' || character == '(' ? 1 : 0;
    depth -= character == '>' || character == ')' ? 1 : 0;
    if (character != ',' || depth != 0) {
      type += character;
    } else if (!type.empty()) {
      types.emplace_back(trim(type));
      type.clear();
    }
  }
  return types;
}

const Function& select_kernel(const Module& module, const std::string& name, const std::string& file) {
  std::vector<std::string> all_names;
  std::vector<const Function*> exact;
  std::vector<const Function*> loose;
  for (const Function& function : module.functions) {
    if (!function.is_kernel || !function.has_body) continue;
    if (function.name == name) return function;
    const std::string whole = source_name(function.name);
    const std::string& readable = all_names.emplace_back(readable_name(function.name));
    if (whole == name || readable == name) exact.push_back(&function);
    if (name.empty() || loosely_matches(whole, name) || loosely_matches(readable, name))
      loose.push_back(&function);
  }
  if (name.empty()) keep_likely_kernels(module, loose);
  const std::vector<const Function*>& matches = exact.empty() ? loose : exact;
  if (matches.size() == 1) return *matches.front();
  if (all_names.empty() || (name.empty() && loose.empty()))
    throw InputError("{} has no kernel. A template needs its arguments: --kernel 'name<float>'", file);
  if (matches.empty()) {
    throw InputError("{} has no kernel '{}'{}. It has: {}", file, name, suggest(name, all_names),
                     join(all_names));
  }
  std::vector<std::string> choices;
  choices.reserve(matches.size());
  for (const Function* function : matches)
    choices.push_back(exact.empty() ? readable_name(function->name) : function->name);
  throw InputError("{} has {} kernels that could be meant. Choose one with --kernel: {}", file,
                   choices.size(), join(choices));
}

}  // namespace memwarp::ptx
