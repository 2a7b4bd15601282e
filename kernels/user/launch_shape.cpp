#include "kernels/user/launch_shape.hpp"

#include <map>

#include "common/error.hpp"
#include "common/expression.hpp"

namespace memwarp {
namespace {

using Names = std::map<std::string, int64_t, std::less<>>;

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

Dim3 parse_dim3(const std::string& text, std::string_view flag, const Names& names) {
  if (text.empty())
    throw InputError("{} is missing. A kernel needs --grid X[,Y[,Z]] and --block X[,Y[,Z]]", flag);
  const auto value_of = [&](std::string_view name) {
    if (!names.contains(name)) throw InputError("'{}' is no macro with a whole number", name);
    return names.find(name)->second;
  };
  const std::vector<std::string> parts = split_axes(text);
  std::array<uint32_t, 3> sizes{1, 1, 1};
  try {
    for (size_t axis = 0; axis < parts.size(); ++axis) {
      const int64_t size = evaluate_expression(parts[axis], value_of);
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

}  // namespace

std::pair<Dim3, Dim3> launch_shape(const FileLaunch& launch) {
  Names names;
  for (const std::string& define : launch.defines) {
    const size_t equals = define.find('=');
    if (const auto value = parse_integer(define.substr(equals + 1))) names[define.substr(0, equals)] = *value;
  }
  if (launch.grid.empty()) parse_dim3(launch.grid, "--grid", names);
  const Dim3 block = parse_dim3(launch.block, "--block", names);
  names.insert({{"block", block.count()}, {"block_x", block.x}, {"block_y", block.y}, {"block_z", block.z}});
  return {parse_dim3(launch.grid, "--grid", names), block};
}

std::optional<Dim3> cluster_shape(const FileLaunch& launch) {
  return launch.cluster.empty() ? std::nullopt : std::optional(parse_dim3(launch.cluster, "--cluster", {}));
}

}  // namespace memwarp
