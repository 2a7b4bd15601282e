#include "apps/report/validation_report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "apps/report/reports.hpp"
#include "apps/report/suite_report.hpp"
#include "apps/report/table.hpp"
#include "common/csv.hpp"
#include "sim/study/results_file.hpp"
#include "traces/file/json_text.hpp"

namespace memwarp {
namespace {

using Json = nlohmann::ordered_json;

std::string error_unit(const Probe& probe) { return probe.gives_shares ? "percentage points" : "percent"; }

std::string points_table(const std::vector<Comparison>& comparisons) {
  Table table("llllrrrl");
  table.add({"gpu", "probe", "point", "quantity", "predicted", "measured", "error"});
  for (const Comparison& row : comparisons) {
    for (size_t output = 0; output < row.predicted.size(); ++output) {
      table.add({row.gpu, row.measured.probe->name, row.measured.describe(),
                 row.measured.probe->outputs[output], fmt::format("{:.4g}", row.predicted[output]),
                 fmt::format("{:.4g}", row.measured.values[output]),
                 fmt::format("{:+.1f}%", 100 * row.error(output)), row.fitted ? "fitted" : "not fitted"});
    }
  }
  return table.render() + "\n";
}

Json validation_data(const Validation& validation) {
  const std::vector<Comparison>& comparisons = validation.points;
  Json json{{"schema", kResultsSchema}, {"summaries", Json::array()}, {"points", Json::array()}};
  for (const ErrorSummary& summary : summarise(comparisons)) {
    json["summaries"].push_back(
        {{"gpu", summary.gpu},
         {"probe", summary.probe->name},
         {"quantity", summary.probe->outputs[summary.output]},
         {"error_unit", error_unit(*summary.probe)},
         {"points", summary.rows},
         {"fitted_points", summary.fitted_rows},
         {"mean_error_pct", 100 * summary.mean},
         {"mean_unfitted_error_pct", summary.mean_unfitted ? Json(100 * *summary.mean_unfitted) : Json()},
         {"worst_error_pct", 100 * summary.worst},
         {"within_15_pct", 100 * summary.share_close}});
  }
  for (const Comparison& row : comparisons) {
    Json inputs = row.measured.inputs.numbers;
    if (!row.measured.inputs.kernel.empty()) inputs["kernel"] = row.measured.inputs.kernel;
    for (size_t output = 0; output < row.predicted.size(); ++output) {
      json["points"].push_back({{"gpu", row.gpu},
                                {"probe", row.measured.probe->name},
                                {"inputs", inputs},
                                {"quantity", row.measured.probe->outputs[output]},
                                {"predicted", row.predicted[output]},
                                {"measured", row.measured.values[output]},
                                {"error_pct", 100 * row.error(output)},
                                {"error_unit", error_unit(*row.measured.probe)},
                                {"fitted", row.fitted}});
    }
  }
  json["suites"] = suites_json(validation.cases);
  json["cases"] = case_results_json(validation.cases);
  return json;
}

/// In the columns of a point: the suite stands for the probe, and the id for the point.
std::string case_csv_lines(const CaseResult& result) {
  std::string text;
  const auto add = [&](const std::string& quantity, const std::string& predicted, const std::string& measured,
                       const std::string& error_pct) {
    text += csv_line({result.gpu, result.suite, result.id, quantity, predicted, measured, error_pct, "",
                      error_pct.empty() ? "" : "percent", result.family,
                      quantity == kWarmTime.name || quantity == kBoardEnergy.name ? result.warm_bound
                                                                                  : result.cold_bound});
  };
  for (const auto& [name, figure] : result.figures)
    add(name, fmt::format("{:.10g}", figure.predicted), fmt::format("{:.10g}", figure.measured),
        fmt::format("{:.2f}", 100 * figure.error()));
  if (!result.measured_stall.empty()) add("largest_stall", result.predicted_stall, result.measured_stall, "");
  return text;
}

std::string probes_text(const std::vector<Comparison>& comparisons, bool with_points) {
  Table table("lllrrrrrr");
  table.add({"gpu", "probe", "quantity", "points", "fitted", "mean error", "on the unfitted", "worst",
             fmt::format("within {:.0f}%", 100 * ErrorSummary::kCloseEnough)});
  for (const ErrorSummary& summary : summarise(comparisons)) {
    table.add({summary.gpu, summary.probe->name, summary.probe->outputs[summary.output],
               std::to_string(summary.rows), std::to_string(summary.fitted_rows),
               share_as_percent(summary.mean),
               summary.mean_unfitted ? share_as_percent(*summary.mean_unfitted) : "-",
               share_as_percent(summary.worst), share_as_percent(summary.share_close)});
  }
  const bool has_shares = std::ranges::any_of(
      comparisons, [](const Comparison& row) { return row.measured.probe->gives_shares; });
  return printable((with_points ? points_table(comparisons) : "") + table.render() +
                   (has_shares ? "\nThe error of a share is a difference, in percentage points. The "
                                 "compressor was inferred from other "
                                 "data, but\nthe way that L2 counts its sectors was modelled on the shares "
                                 "that come with Memwarp.\n"
                               : ""));
}

}  // namespace

std::string validation_text(const Validation& validation, bool with_points) {
  std::vector<std::string> parts;
  if (!validation.points.empty()) parts.push_back(probes_text(validation.points, with_points));
  if (!validation.cases.empty()) parts.push_back(suites_text(validation.cases));
  return join(parts, "\n");
}

std::string calibration_text(const Calibration& calibration) {
  Table table("lrrl");
  table.add({"key", "before", "after"});
  for (const Calibration::Value& value : calibration.values) {
    table.add({value.key, value.before, value.after,
               value.determined ? "fitted to " + value.probe : "not determined by these measurements"});
  }
  return table.render() + "\n" + probes_text(calibration.comparisons, false);
}

std::string validation_json(const Validation& validation) {
  return json_text(validation_data(validation)) + "\n";
}

std::string validation_html(const Validation& validation) {
  Json data = validation_data(validation);
  data["text"] = validation_text(validation, false);
  if (!validation.cases.empty()) data["plot"] = suite_plot(validation.cases);
  for (const Comparison& row : validation.points)
    data["axes"][row.measured.probe->name] = row.measured.probe->axis;
  return html_page(data);
}

std::string validation_csv(const Validation& validation) {
  std::string text = csv_line({"gpu", "probe", "point", "quantity", "predicted", "measured", "error_pct",
                               "fitted", "error_unit", "family", "bound"});
  for (const Comparison& row : validation.points) {
    for (size_t output = 0; output < row.predicted.size(); ++output) {
      text += csv_line({row.gpu, row.measured.probe->name, row.measured.describe(),
                        row.measured.probe->outputs[output], fmt::format("{:.6g}", row.predicted[output]),
                        fmt::format("{}", row.measured.values[output]),
                        fmt::format("{:.2f}", 100 * row.error(output)), row.fitted ? "true" : "false",
                        error_unit(*row.measured.probe), "", ""});
    }
  }
  for (const CaseResult& result : validation.cases) text += case_csv_lines(result);
  return text;
}

}  // namespace memwarp
