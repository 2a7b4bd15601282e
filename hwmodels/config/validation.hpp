#pragma once

#include <string_view>

#include "hwmodels/config/gpu_config.hpp"

namespace memwarp {

/// Checks that every key is set and that the values fit each other. `origin` names the config in errors.
void validate(const GpuConfig& config, std::string_view origin);

}  // namespace memwarp
