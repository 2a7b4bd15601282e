#pragma once

#include "sim/study/plan.hpp"

namespace memwarp {

using PathChange = std::function<std::string(const std::string&)>;

/// Changes each path that a plan holds: of source files, GPUs, arguments, and parameters that are a
/// Parameter::File. That of a tensor file may have the tensor's name at its end.
void change_paths(Plan& plan, const PathChange& change);

}  // namespace memwarp
