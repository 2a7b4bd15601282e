#include "traces/ptx/compile/names.hpp"

#include <boost/core/demangle.hpp>

#include "common/error.hpp"
#include "common/text.hpp"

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

}  // namespace

std::string source_name(const std::string& symbol) {
  const std::string name = name_and_parameters(symbol).first;
  return name.starts_with("void ") ? name.substr(name.find(' ') + 1) : name;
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
    all_names.push_back(source_name(function.name));
    if (all_names.back() == name) exact.push_back(&function);
    if (name.empty() || loosely_matches(all_names.back(), name)) loose.push_back(&function);
  }
  const std::vector<const Function*>& matches = exact.empty() ? loose : exact;
  if (matches.size() == 1) return *matches.front();
  if (all_names.empty())
    throw InputError("{} has no kernel. A template needs its arguments: --kernel 'name<float>'", file);
  if (matches.empty()) {
    throw InputError("{} has no kernel '{}'{}. It has: {}", file, name, suggest(name, all_names),
                     join(all_names));
  }
  std::vector<std::string> choices;
  choices.reserve(matches.size());
  for (const Function* function : matches)
    choices.push_back(exact.empty() ? source_name(function->name) : function->name);
  throw InputError("{} has {} kernels that could be meant. Choose one with --kernel: {}", file,
                   choices.size(), join(choices));
}

}  // namespace memwarp::ptx
