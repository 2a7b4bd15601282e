#include "common/error.hpp"
#include "sim/study/results_file.hpp"
#include "traces/file/json_text.hpp"
#include "validation/suite/case_results.hpp"

// The results of cases as JSON, there and back.
namespace memwarp {
namespace {

using CaseJson = nlohmann::ordered_json;

constexpr auto kCaseTexts = std::to_array<std::pair<const char*, std::string CaseResult::*>>(
    {{"gpu", &CaseResult::gpu},
     {"id", &CaseResult::id},
     {"suite", &CaseResult::suite},
     {"family", &CaseResult::family},
     {"error", &CaseResult::error},
     {"cold_bound", &CaseResult::cold_bound},
     {"warm_bound", &CaseResult::warm_bound},
     {"predicted_stall", &CaseResult::predicted_stall},
     {"measured_stall", &CaseResult::measured_stall}});

CaseResult read_case_result(const CaseJson& json) {
  CaseResult result{.architecture = json.at("architecture")};
  for (const auto& [name, field] : kCaseTexts) result.*field = json.at(name).get<std::string>();
  if (!result.error.empty()) return result;
  for (const Quantity& quantity : kQuantities) {
    if (!quantity.is_time() && !json.contains(quantity.name)) continue;
    const Prediction figure{json.at(quantity.name).at("predicted"), json.at(quantity.name).at("measured")};
    if (figure.measured <= 0 || (quantity.is_time() && figure.predicted <= 0))
      throw InputError("{} must be above 0", quantity.name);
    result.figures[quantity.name] = figure;
  }
  return result;
}

}  // namespace

CaseJson case_results_json(const std::vector<CaseResult>& results) {
  CaseJson list = CaseJson::array();
  for (const CaseResult& result : results) {
    CaseJson& json = list.emplace_back();
    for (const auto& [name, field] : kCaseTexts) json[name] = result.*field;
    json["architecture"] = result.architecture;
    for (const auto& [name, figure] : result.figures)
      json[name] = {{"predicted", figure.predicted},
                    {"measured", figure.measured},
                    {"error_pct", 100 * figure.error()}};
  }
  return list;
}

std::vector<CaseResult> load_case_results(const fs::path& path) {
  const CaseJson json = parse_json(read_text_file(path, kMaxResultsBytes), path);
  if (!json.is_object() || !json.contains("cases") || !json["cases"].is_array() || json["cases"].empty())
    throw InputError("{}: this is not a report of cases that 'validate --json' wrote", path.string());
  std::vector<CaseResult> results;
  const auto damaged = [&](const std::exception& error) {
    return InputError("{}: case {} of the report is damaged ({})", path.string(), results.size() + 1,
                      error.what());
  };
  try {
    for (const CaseJson& one : json["cases"]) results.push_back(read_case_result(one));
  } catch (const CaseJson::exception& error) {
    throw damaged(error);
  } catch (const InputError& error) {
    throw damaged(error);
  }
  return results;
}

}  // namespace memwarp
