#include "sim/study/replay.hpp"

#include <fmt/format.h>
#include <cmath>
#include <memory>

#include "common/error.hpp"
#include "sim/study/hazards_json.hpp"
#include "traces/file/trace_io.hpp"
#include "traces/stream/block_store.hpp"

namespace memwarp {
namespace {

using Json = nlohmann::ordered_json;

RunResult from_summary(const Json& summary, const fs::path& trace, int architecture) {
  try {
    RunResult result{.workload = summary.at("workload"),
                     .parameters = summary.at("parameters"),
                     .warnings = summary.at("warnings")};
    if (!result.parameters.is_object())
      throw InputError("{}: the trace is damaged (its parameters)", trace.string());
    if (summary.contains("weight_bytes")) result.weight_bytes = summary["weight_bytes"];
    result.hazards_searched = summary.contains("hazards");
    result.hazards = hazards_from_json(summary.value("hazards", Json::array()));
    const Json figures = summary.value("figures", Json::object());
    for (const auto& figure : figures.items())
      result.figures.emplace_back(figure.key(), figure.value().get<double>());
    if (const int traced = summary.value("architecture", architecture); traced != architecture) {
      result.warnings.push_back(fmt::format(
          "the trace was compiled for sm_{}; compiled for sm_{}, its registers and instructions could differ",
          traced, architecture));
    }
    return result;
  } catch (const Json::exception& error) {
    throw InputError("{}: the trace is damaged ({})", trace.string(), error.what());
  }
}

}  // namespace

Json trace_summary(const RunResult& facts, int architecture) {
  Json summary{{"workload", facts.workload},
               {"parameters", facts.parameters},
               {"architecture", architecture},
               {"warnings", facts.warnings}};
  if (facts.weight_bytes) summary["weight_bytes"] = *facts.weight_bytes;
  if (facts.hazards_searched || !facts.hazards.empty()) summary["hazards"] = hazards_to_json(facts.hazards);
  for (const auto& [name, value] : facts.figures) {
    if (std::isfinite(value)) summary["figures"][name] = value;
  }
  return summary;
}

RunResult replay_trace(const fs::path& trace, const GpuConfig& config, const RunOptions& options,
                       const std::optional<std::vector<std::string>>& compressible) {
  RunTiming timing(config, options);
  Recording recording;
  const std::unique_ptr<TraceSource> source = open_trace(trace);
  TraceSource& reader = *source;
  while (std::optional<LaunchInfo> launch = reader.next_launch()) {
    if (compressible) {
      const std::vector<bool> chosen = choose_buffers(launch->buffers, *compressible);
      for (size_t index = 0; index < chosen.size(); ++index)
        launch->buffers[index].compressible = chosen[index];
    }
    if (options.compare_compression && launch->contents.empty())
      throw InputError(
          "{}: the trace holds no data, so compression cannot be evaluated. Save it with --compressible",
          trace.string());
    if (!options.warm && !options.advise && !options.compare_compression) {
      timing.time(*launch, reader, 1);
      continue;
    }
    const auto store = std::make_shared<BlockStore>(launch->warps_per_block());
    ObservedSource observed(reader, [&](const BlockTrace& block) { store->add(block); });
    timing.time(*launch, observed, 1);
    recording.launches.push_back({std::move(*launch), [store] { return store->open(); }});
  }
  recording.facts = from_summary(reader.summary, trace, config.architecture());
  return conclude(recording, timing, config, options);
}

}  // namespace memwarp
