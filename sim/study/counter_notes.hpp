#pragma once

#include <map>
#include <string>

#include "sim/analysis/launch_result.hpp"

namespace memwarp {

/// For each measured counter that exceeds its prediction and that hardware is known to inflate, the reason.
std::map<std::string, std::string> counter_notes(const LaunchResult& launch);

}  // namespace memwarp
