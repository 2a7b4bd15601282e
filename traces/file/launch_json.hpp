#pragma once

#include <nlohmann/json_fwd.hpp>

#include "traces/launch_info.hpp"

namespace memwarp {

nlohmann::ordered_json launch_to_json(const LaunchInfo& launch);
/// Checks every index and size, so that the result is safe to simulate. Throws InputError or a JSON error.
LaunchInfo launch_from_json(const nlohmann::ordered_json& json);

}  // namespace memwarp
