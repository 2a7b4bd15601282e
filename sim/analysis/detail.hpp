#pragma once

#include <string>

#include <nlohmann/json.hpp>
#include "sim/analysis/totals.hpp"

namespace memwarp {

/// What only the HTML report and the timeline show of a launch: each unit's load, stalls by line, accesses of
/// single warps, and traffic and blocks over time.
nlohmann::ordered_json launch_detail(const GpuConfig& config, const LaunchInfo& launch,
                                     const LaunchCounts& counts, const LaunchTotals& totals);

/// The name of the buffer or shared variable that a site's sample lies in.
std::string target_name(const LaunchInfo& launch, const Site& site, const WarpAccess& sample);
/// Null if the variables are not known.
const BufferInfo* shared_variable_of(const LaunchInfo& launch, const WarpAccess& sample);

/// "load", "store" or "atomic".
const char* operation_name(OpClass op);

}  // namespace memwarp
