#pragma once

#include "sim/study/plan.hpp"

namespace memwarp {

std::vector<std::string> builtin_study_names();
/// Reads a built-in study or a YAML file. docs/commands.md has the format.
Plan load_study(const std::string& name_or_path);

}  // namespace memwarp
