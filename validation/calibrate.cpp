#include "validation/calibrate.hpp"

#include "common/error.hpp"
#include "common/parallel.hpp"
#include "common/yaml.hpp"
#include "hwmodels/config/keys.hpp"
#include "validation/fit_stages.hpp"
#include "validation/least_squares.hpp"

namespace memwarp {
namespace {

using Rows = std::vector<const Measurement*>;

/// The stages affect each other a little, so they are gone through twice.
constexpr int kRounds = 2;
constexpr size_t kLeftOutRowsPerTable = 6;

template <class Suits>
Rows spread_evenly(const Rows& rows, size_t count, Suits suits) {
  Rows suitable;
  std::ranges::copy_if(rows, std::back_inserter(suitable),
                       [&](const Measurement* row) { return suits(*row); });
  if (suitable.size() <= count) return suitable;
  Rows chosen;
  for (size_t index = 0; index < count; ++index)
    chosen.push_back(suitable[index * (suitable.size() - 1) / (count - 1)]);
  return chosen;
}

std::vector<Comparison> compare_rows(const GpuConfig& config, const Rows& rows, int threads) {
  std::vector<ConfiguredRow> jobs;
  for (const Measurement* row : rows) jobs.emplace_back(&config, row);
  return compare(jobs, {threads});
}

const ConfigKey& key_of(const std::string& name) { return find_config_key(name, "calibrate"); }
void set_value(GpuConfig& config, const std::string& key, double value) {
  const bool whole = !std::holds_alternative<double*>(key_of(key).field(config));
  key_of(key).set(config, whole ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value), "calibrate");
}

double predict_in_miniature(const GpuConfig& config, const Measurement& row) {
  const Probe& probe = *row.probe;
  const Miniature small =
      probe.miniature != nullptr ? probe.miniature(config, row.inputs) : Miniature{config, row.inputs};
  return probe.predict(small.config, small.inputs).front();
}

/// What each row's miniature must give for the row to be right. Unless `corrects`, it is taken to give the
/// same.
std::vector<double> miniature_targets(const GpuConfig& config, const Rows& rows, bool corrects, int threads) {
  std::vector<double> targets(rows.size());
  parallel_for(rows.size(), threads, [&](size_t index) {
    const Measurement& row = *rows[index];
    targets[index] = row.values.front();
    if (corrects && row.probe->miniature != nullptr)
      targets[index] *= predict_in_miniature(config, row) / row.probe->predict(config, row.inputs).front();
  });
  return targets;
}

/// Returns whether each of the stage's values was determined.
std::vector<bool> fit_stage(const FitStage& stage, const Rows& rows, GpuConfig& config, bool is_last_round,
                            int threads) {
  const Rows chosen = spread_evenly(rows, stage.max_rows, [&](const Measurement& row) {
    return row.probe->name == stage.probe && stage.suits(config, row.inputs);
  });
  std::vector<bool> determined(stage.keys.size());
  if (chosen.empty()) return determined;

  std::vector<Unknown> unknowns;
  unknowns.reserve(stage.keys.size());
  for (const FitStage::Key& key : stage.keys) {
    Unknown& unknown = unknowns.emplace_back(
        Unknown{*parse_number(key_of(key.name).text(config)), key.minimum, key.maximum});
    // The nearest slice's latency may not fall below zero.
    if (key.name == std::string_view("crossbar.latency_cycles"))
      unknown.minimum = std::max(unknown.minimum, config.crossbar.latency_spread_cycles / 1.99);
  }
  const std::vector<double> targets = miniature_targets(config, chosen, is_last_round, threads);
  fit_least_squares(unknowns, [&](const std::vector<double>& values) {
    GpuConfig trial = config;
    for (size_t index = 0; index < values.size(); ++index)
      set_value(trial, stage.keys[index].name, values[index]);
    std::vector<double> residuals(chosen.size());
    parallel_for(chosen.size(), threads, [&](size_t index) {
      residuals[index] = std::log(predict_in_miniature(trial, *chosen[index]) / targets[index]);
    });
    return residuals;
  });
  for (size_t index = 0; index < unknowns.size(); ++index) {
    determined[index] = unknowns[index].determined;
    if (determined[index]) set_value(config, stage.keys[index].name, unknowns[index].value);
  }
  for (const Measurement* row : chosen) config.fitted_to.insert(row->identity());
  return determined;
}

Rows rows_to_report(const GpuConfig& config, const Rows& rows) {
  Rows chosen;
  for (const Probe& probe : all_probes()) {
    for (const bool fitted : {true, false}) {
      const auto suits = [&](const Measurement& row) {
        return row.probe == &probe && config.fitted_to.contains(row.identity()) == fitted;
      };
      std::ranges::copy(spread_evenly(rows, fitted ? rows.size() : kLeftOutRowsPerTable, suits),
                        std::back_inserter(chosen));
    }
  }
  return chosen;
}

}  // namespace

Calibration calibrate(const GpuConfig& start, const Rows& rows, const Workers& workers) {
  Calibration result{start};
  const std::vector<FitStage>& stages = fit_stages();
  for (const FitStage& stage : stages) {
    for (const FitStage::Key& key : stage.keys)
      result.values.push_back({key.name, stage.probe, key_of(key.name).text(start)});
  }
  for (size_t step = 0; step < kRounds * stages.size(); ++step) {
    const FitStage& stage = stages[step % stages.size()];
    auto value = std::ranges::find(result.values, stage.keys.front().name, &Calibration::Value::key);
    const bool is_last_round = step / stages.size() == kRounds - 1;
    for (const bool determined : fit_stage(stage, rows, result.config, is_last_round, workers.threads)) {
      value->determined = value->determined || determined;
      value->after = key_of(value->key).text(result.config);
      ++value;
    }
    // The comparison at the end takes about as long as two stages.
    if (workers.progress)
      workers.progress(static_cast<double>(step + 1) / static_cast<double>(kRounds * stages.size() + 2));
  }
  result.comparisons = compare_rows(result.config, rows_to_report(result.config, rows), workers.threads);
  return result;
}

std::string calibration_yaml(const Calibration& calibration, const std::string& base,
                             const std::vector<Assignment>& settings) {
  YAML::Emitter yaml;
  yaml << YAML::Comment("Written by 'memwarp calibrate'.") << YAML::BeginMap;
  yaml << "base" << base << "name" << calibration.config.name << "description"
       << calibration.config.description;
  std::map<std::string, std::string> assumed;
  for (const auto& [key, value] : settings) assumed[lower_case(key)] = value;
  assumed.erase("name");
  for (const Calibration::Value& value : calibration.values) {
    if (!value.determined) continue;
    assumed.erase(value.key);
    yaml << value.key << YAML::Flow << YAML::BeginMap << "value" << value.after << "source" << "fitted"
         << "note" << "to the " + value.probe + " probe" << YAML::EndMap;
  }
  for (const auto& [key, value] : assumed) yaml << key << value;
  yaml << "fitted_to" << calibration.config.fitted_to << YAML::EndMap;
  return std::string(yaml.c_str()) + "\n";
}

}  // namespace memwarp
