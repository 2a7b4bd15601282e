#pragma once

#include "apps/cli/answer.hpp"
#include "common/files.hpp"

namespace memwarp {

/// The folder above the program's `bin`.
fs::path installation();

/// Copies the course's notebooks and the examples into `folder`. A file that is there already stays.
Answer course_command(const fs::path& folder);

}  // namespace memwarp
