#pragma once

#include <string>

#include "traces/ptx/parse/module.hpp"

namespace memwarp::ptx {

/// The name as it is written in the source, with template arguments but without a result or parameters.
std::string source_name(const std::string& symbol);

/// The same for reports. A long one loses its arguments' namespaces and is cut short, and then ends in a tag
/// that tells it from its kin.
std::string readable_name(const std::string& symbol);

/// The C++ types of a function's parameters. Empty if its symbol does not tell.
std::vector<std::string> parameter_types(const std::string& symbol);

/// Finds a kernel by its symbol or its source name. An empty name stands for the only kernel, or the only one
/// that is not a library's.
const Function& select_kernel(const Module& module, const std::string& name, const std::string& file);

}  // namespace memwarp::ptx
