#include "kernels/user/launch_shape.hpp"

#include "common/error.hpp"
#include "common/expression.hpp"
#include "common/text.hpp"

namespace memwarp {
namespace {

/// At the commas that are outside parentheses, or at each x of a plain size such as 16x16.
std::vector<std::string> split_axes(const std::string& text) {
  if (!text.starts_with("0x") && text.find_first_not_of("0123456789x") == std::string::npos)
    return split(text, 'x');
  std::vector<std::string> parts(1);
  int depth = 0;
  for (const char letter : text) {
    depth += letter == '(' ? 1 : letter == ')' ? -1 : 0;
    if (letter == ',' && depth == 0) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

}  // namespace

LaunchSizes::LaunchSizes(const FileLaunch& launch) : launch_(&launch) {
  for (const std::string& define : launch.defines) {
    const size_t equals = define.find('=');
    const std::string value = define.substr(equals + 1);
    if (parse_number(value) || parse_integer(value)) macros_[define.substr(0, equals)] = value;
  }
  for (const std::string& argument : launch.arguments) {
    if (const auto start = scalar_value_start(argument))
      scalars_[parse_assignment(argument, "--arg").key] = trim(argument.substr(*start));
  }
}

std::optional<Dim3> LaunchSizes::cluster() {
  return launch_->cluster.empty() ? std::nullopt : std::optional(shape(launch_->cluster, "--cluster"));
}

int64_t LaunchSizes::evaluate(std::string_view expression) {
  return evaluate_expression(expression, [&](std::string_view name) { return value_of(std::string(name)); });
}

std::optional<std::string> LaunchSizes::number_named(std::string_view name) const {
  for (const auto* names : {&macros_, &scalars_}) {
    if (const auto found = names->find(name); found != names->end() && parse_number(found->second))
      return found->second;
  }
  return std::nullopt;
}

Dim3 LaunchSizes::shape(const std::string& text, std::string_view flag) {
  if (text.empty())
    throw InputError("{} is missing. A kernel needs --grid X[,Y[,Z]] and --block X[,Y[,Z]]", flag);
  const std::vector<std::string> parts = split_axes(text);
  std::array<uint32_t, 3> sizes{1, 1, 1};
  try {
    for (size_t axis = 0; axis < parts.size(); ++axis) {
      const int64_t size = evaluate(parts[axis]);
      if (axis >= sizes.size() || size < 0 || size > UINT32_MAX)
        throw InputError("there are too many, or one is out of range");
      sizes[axis] = static_cast<uint32_t>(size);
    }
  } catch (const InputError& error) {
    throw InputError("{} '{}': expected X[,Y[,Z]], in whole numbers below 2^32: {}", flag, text,
                     error.what());
  }
  return {sizes[0], sizes[1], sizes[2]};
}

int64_t LaunchSizes::value_of(const std::string& name) {
  const auto [entry, is_new] = known_.try_emplace(name);
  if (entry->second) return *entry->second;
  if (!is_new) throw InputError("'{}' depends on itself", name);
  if (std::ranges::count_if(known_, [](const auto& one) { return !one.second; }) > kMaxExpressionNesting)
    throw InputError("names may depend on each other {} deep", kMaxExpressionNesting);
  return *(entry->second = compute(name));
}

int64_t LaunchSizes::compute(const std::string& name) {
  const auto whole = [&](const std::string& text) {
    if (parse_number(text) && !parse_integer(text))
      throw InputError("'{}' is {}, not a whole number", name, text);
    return evaluate(text);
  };
  if (macros_.contains(name)) return whole(macros_.at(name));
  for (const std::string part : {"block", "grid"}) {
    const std::array names{part, part + "_x", part + "_y", part + "_z"};
    const auto* const found = std::ranges::find(names, name);
    if (found == names.end()) continue;
    const Dim3 sizes = part == "block" ? block() : grid();
    return std::array<int64_t, 4>{static_cast<int64_t>(sizes.count()), sizes.x, sizes.y,
                                  sizes.z}[found - names.begin()];
  }
  if (scalars_.contains(name)) return whole(scalars_.at(name));
  throw InputError("'{}' is no macro with a whole number, and no scalar", name);
}

}  // namespace memwarp
