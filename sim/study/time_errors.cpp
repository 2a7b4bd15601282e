#include "sim/study/time_errors.hpp"

#include <algorithm>

#include "traces/file/json_text.hpp"

namespace memwarp {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Margins, overall, by_bound)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimeErrors, gpu, architecture, kernels, tie_share, cold, warm)

double Margins::of(const std::string& bound) const {
  if (const auto found = by_bound.find(bound); found != by_bound.end()) return found->second;
  double widest = overall;
  for (const auto& [name, margin] : by_bound) widest = std::max(widest, margin);
  return widest;
}

std::string bound_class(const LaunchResult& launch) {
  return launch.bound.kind == "compute" && launch.roofline.pipe == "tensor" ? "tensor" : launch.bound.kind;
}

std::string format_time_errors(const std::vector<TimeErrors>& gpus) {
  return json_text({{"written_by", "memwarp validate --ranges"}, {"gpus", nlohmann::json(gpus)}}) + "\n";
}

const std::vector<TimeErrors>& shipped_time_errors() {
  static const auto gpus =
      nlohmann::json::parse(embedded_time_errors().front().text).at("gpus").get<std::vector<TimeErrors>>();
  return gpus;
}

}  // namespace memwarp
