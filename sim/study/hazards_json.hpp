#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "traces/hazard.hpp"

/// Hazards as a results file has them, there and back.
namespace memwarp {

nlohmann::ordered_json hazards_to_json(const std::vector<Hazard>& hazards);
std::vector<Hazard> hazards_from_json(const nlohmann::ordered_json& list);

}  // namespace memwarp
