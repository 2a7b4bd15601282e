#include "sim/llm/cost_cache.hpp"

#include <fstream>

#include "hwmodels/config/keys.hpp"
#include "sim/study/identity.hpp"
#include "sim/study/sweep.hpp"
#include "traces/ptx/compile/toolkit.hpp"

namespace memwarp {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelCost, time_us, energy_j, launches, dram_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimedKernel, cost, warnings)

CostCache::CostCache(const Plan& plan, const RunOptions& options) {
  const std::string tools = identity_of_tools(plan) + ptx::find_toolkit().identity;
  for (size_t point = 0; point < plan.point_count(); ++point) {
    const Job job = make_job(plan, point);
    keys_.push_back(identity_of(tools, job.config.name, config_values(job.config, true), job.label,
                                job.trace_key, options.exact));
  }
}

fs::path CostCache::path_of(size_t point) const {
  constexpr size_t kNameDigits = 3;
  return ptx::cache_folder() / "llm" / keys_[point].substr(0, kNameDigits);
}

std::optional<TimedKernel> CostCache::find(size_t point) const {
  if (ptx::cache_folder().empty()) return std::nullopt;
  try {
    return nlohmann::json::parse(std::ifstream(path_of(point))).at(keys_[point]).get<TimedKernel>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

void CostCache::keep(size_t point, const TimedKernel& kernel) const {
  ptx::write_to_cache(path_of(point), nlohmann::json{{keys_[point], kernel}}.dump());
}

}  // namespace memwarp
