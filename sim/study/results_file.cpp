#include "sim/study/results_file.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <string>

#include "common/error.hpp"
#include "sim/analysis/metrics.hpp"
#include "sim/study/counter_notes.hpp"
#include "sim/study/hazards_json.hpp"
#include "traces/file/json_text.hpp"

namespace memwarp {
namespace {

using Json = nlohmann::ordered_json;

// Each type's fields are listed once, in a function that both a Writer and a Reader go through.

class Writer {
 public:
  template <class T>
  void operator()(const char* name, const T& value) {
    json[name] = write(value);
  }
  /// A field that follows from the others, and is not read back.
  template <class T>
  void derived(const char* name, const T& value) {
    (*this)(name, value);
  }
  template <class T>
  void unless_empty(const char* name, const T& value) {
    if (value != T{}) (*this)(name, value);
  }
  template <class T>
  void operator()(const char* name, const std::optional<T>& value) {
    if (value) (*this)(name, *value);
  }
  template <class Fields>
  void group(const char* name, Fields list) {
    Writer inner;
    list(inner);
    json[name] = std::move(inner.json);
  }

  static Json write(double value) {
    return value == std::floor(value) && std::abs(value) < 0x1p63 ? Json(static_cast<int64_t>(value))
                                                                  : Json(value);
  }
  static Json write(Dim3 size) { return {size.x, size.y, size.z}; }
  static Json write(const MetricValues& metrics) {
    Json all = Json::object();
    for (const auto& [name, value] : metrics) all[std::string(name)] = write(value);
    return all;
  }
  template <class T>
  static Json write(const T& value);

  Json json = Json::object();
};

class Reader {
 public:
  explicit Reader(const Json& json) : json_(&json) {}

  /// A field that an earlier release did not write keeps its default.
  template <class T>
  void operator()(const char* name, T& value) {
    known.insert(name);
    if (json_->contains(name) && !json_->at(name).is_null()) read(json_->at(name), value);
  }
  template <class T>
  void derived(const char* name, const T& /*value*/) {
    known.insert(name);
  }
  template <class T>
  void unless_empty(const char* name, T& value) {
    (*this)(name, value);
  }
  template <class Fields>
  void group(const char* name, Fields list) {
    if (!json_->contains(name)) return;
    Reader inner(json_->at(name));
    list(inner);
  }

  static void read(const Json& json, Dim3& size) { size = {json.at(0), json.at(1), json.at(2)}; }
  static void read(const Json& json, MetricValues& metrics) {
    for (const Metric& metric : all_metrics()) {
      if (json.contains(metric.name)) metrics.emplace_back(metric.name, json[metric.name].get<double>());
    }
  }
  template <class T>
  static void read(const Json& json, std::optional<T>& value) {
    read(json, value.emplace());
  }
  template <class T>
  static void read(const Json& json, T& value);

  std::set<std::string> known;

 private:
  const Json* json_;
};

template <class T, class Wanted>
concept Is = std::same_as<std::remove_const_t<T>, Wanted>;

void fields(auto& field, Is<ReadWrite> auto& bytes) {
  field("read", bytes.read);
  field("write", bytes.write);
}

void fields(auto& field, Is<Traffic> auto& traffic) {
  field("logical_bytes", traffic.logical);
  field.group("physical_bytes", [&](auto& inner) {
    inner("l1_l2", traffic.l1_l2);
    inner("l2_dram", traffic.l2_dram);
  });
}

void fields(auto& field, Is<BufferResult> auto& buffer) {
  field("name", buffer.name);
  field("allocated_bytes", buffer.allocated_bytes);
  fields(field, buffer.traffic);
  field.group("compression", [&](auto& inner) {
    inner("requested", buffer.compression.requested);
    inner("granted", buffer.compression.granted);
    if (!buffer.compression.granted) return;
    inner("stored_share", buffer.compression.stored_share);
    inner("saved_bytes", buffer.compression.saved_bytes);
    inner("metadata_bytes", buffer.compression.metadata_bytes);
  });
  field("energy_j", buffer.energy_j);
}

void place_fields(auto& field, auto& place) {
  field.derived("file", fs::path(place.path).filename().string());
  field("path", place.path);
  field("line", place.line);
}

void fields(auto& field, Is<LineResult> auto& line) {
  place_fields(field, line);
  field("metrics", line.metrics);
}

void fields(auto& field, Is<Roofline> auto& roofline) {
  field("operations", roofline.operations);
  field("pipe", roofline.pipe);
  field("peak_gop_per_s", roofline.peak_gop_per_s);
  for (size_t index = 0; index < roofline.levels.size(); ++index) {
    field.group(Roofline::kLevelNames[index], [&](auto& inner) {
      auto& level = roofline.levels[index];
      inner("bytes", level.bytes);
      inner("peak_gb_per_s", level.peak_gb_per_s);
      inner.derived("operations_per_byte", level.bytes == 0 ? 0 : roofline.operations / level.bytes);
    });
  }
}

void fields(auto& field, Is<LaunchResult> auto& launch) {
  field("kernel", launch.kernel);
  field("grid", launch.grid);
  field("block", launch.block);
  field("time_us", launch.time_us);
  field.derived("sampled", launch.skipped_blocks != 0);
  field.derived("timed_blocks", launch.grid.count() - launch.skipped_blocks);
  field("extrapolated_blocks", launch.skipped_blocks);
  field("sampling_error_us", launch.time_error_us);
  field.group("bound", [&](auto& inner) {
    inner("kind", launch.bound.kind);
    inner("text", launch.bound.text);
  });
  field("occupancy_limiter", launch.occupancy_limiter);
  field("dirty_bytes_left_in_l2", launch.dirty_bytes_left);
  fields(field, launch.traffic);
  field("shared_bytes", launch.shared_bytes);
  field.group("energy", [&](auto& inner) {
    inner.derived("total_j", launch.energy.total());
    inner("sm_j", launch.energy.sm);
    inner("l1_j", launch.energy.l1);
    inner("l2_j", launch.energy.l2);
    inner("dram_j", launch.energy.dram);
    inner("idle_j", launch.energy.idle);
    inner("uncertainty", launch.energy_uncertainty);
  });
  field("roofline", launch.roofline);
  field("metrics", launch.metrics);
  field.unless_empty("measured", launch.measured);
  field("buffers", launch.buffers);
  field("lines", launch.lines);
}

void fields(auto& field, Is<Advice> auto& advice) {
  field("kind", advice.kind);
  field("kernel", advice.kernel);
  place_fields(field, advice);
  field("buffer", advice.buffer);
  field("gain_us", advice.gain_us);
  field("text", advice.text);
}

void fields(auto& field, Is<Hazard> auto& hazard) {
  field("kind", hazard.kind);
  field("kernel", hazard.kernel);
  place_fields(field, hazard);
  field.unless_empty("other_path", hazard.other_path);
  field.unless_empty("other_line", hazard.other_line);
  field("text", hazard.text);
}

void fields(auto& field, Is<HardwareRun> auto& hardware) {
  field("device", hardware.device);
  field("check", hardware.check);
  field("time_us", hardware.time_us);
  field("compression_granted", hardware.compression_granted);
  field("timed_by", hardware.timed_by);
  field("predicted_us", hardware.predicted_us);
}

void fields(auto& field, Is<TimeInterval> auto& interval) {
  field("low_us", interval.low_us);
  field("high_us", interval.high_us);
}

void fields(auto& field, Is<TimeRange> auto& range) {
  fields(field, range.whole);
  field("basis", range.basis);
  field("errors_of", range.errors_of);
  field("tie_share", range.tie_share);
  field("text", range.text);
  field("caveats", range.caveats);
  field("launches", range.launches);
}

void fields(auto& field, Is<RunResult> auto& run) {
  field("workload", run.workload);
  field.unless_empty("case", run.label);
  field("point", run.point);
  field("gpu", run.gpu);
  field("parameters", run.parameters);
  field.derived("cache", std::string(run.warm ? "warm" : "cold"));
  field.unless_empty("error", run.error);
  field.unless_empty("faulted", run.faulted);
  field("check", run.check);
  field.unless_empty("check_message", run.check_message);
  field("time_us", run.time_us);
  field("time_range", run.time_range);
  field("energy_j", run.energy_j);
  field("weight_bytes", run.weight_bytes);
  field.derived("dirty_bytes_left_in_l2", run.dirty_bytes_left());
  field("warnings", run.warnings);
  field("hazards_searched", run.hazards_searched);
  field("hazards", run.hazards);
  field("hardware", run.hardware);
  field("advice", run.advice);
  field("launches", run.launches);
}

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::same_as<T, std::string> || std::same_as<T, Json> ||
                std::same_as<T, std::map<std::string, bool>>;

template <class T>
Json Writer::write(const T& value) {
  if constexpr (Plain<T>) {
    return value;
  } else if constexpr (std::ranges::range<T>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(write(item));
    return list;
  } else {
    Writer writer;
    fields(writer, value);
    return std::move(writer.json);
  }
}

template <class T>
void Reader::read(const Json& json, T& value) {
  if constexpr (Plain<T>) {
    value = json.get<T>();
  } else if constexpr (std::ranges::range<T>) {
    for (const Json& item : json.get_ref<const Json::array_t&>()) read(item, value.emplace_back());
  } else {
    Reader reader(json);
    fields(reader, value);
  }
}

RunResult read_run(const Json& json) {
  RunResult run{.gpu = json.at("gpu"), .warm = json.value("cache", "") == "warm"};
  Reader reader(json);
  fields(reader, run);
  run.parameters.get_ref<const Json::object_t&>();  // Throws unless it is one.
  for (const auto& item : json.items()) {
    if (reader.known.contains(item.key())) continue;
    if (item.value().is_number() || item.value().is_null()) {
      run.figures.emplace_back(item.key(), item.value().is_null() ? HUGE_VAL : item.value().get<double>());
    } else {
      run.findings[item.key()] = item.value();
    }
  }
  for (size_t index = 0; index < run.launches.size(); ++index)
    run.launches[index].detail = json["launches"][index].value("detail", Json());
  return run;
}

}  // namespace

Json hazards_to_json(const std::vector<Hazard>& hazards) { return Writer::write(hazards); }

std::vector<Hazard> hazards_from_json(const Json& list) {
  std::vector<Hazard> hazards;
  Reader::read(list, hazards);
  return hazards;
}

Json to_json(const RunResult& run, bool with_detail) {
  Json json = Writer::write(run);
  if (!run.error.empty()) json["time_us"] = json["energy_j"] = nullptr;
  for (const auto& [name, value] : run.figures) json.emplace(name, Writer::write(value));
  json.update(run.findings);
  for (size_t index = 0; index < run.launches.size(); ++index) {
    const LaunchResult& launch = run.launches[index];
    if (!launch.measured.empty()) json["launches"][index]["measured_notes"] = counter_notes(launch);
    if (with_detail) json["launches"][index]["detail"] = launch.detail;
  }
  return json;
}

Json to_json(const Results& results, bool with_detail) {
  Json json{{"schema", kResultsSchema}};
  json.update(results.header);
  json["runs"] = Json::array();
  for (const RunResult& run : results.runs) json["runs"].push_back(to_json(run, with_detail));
  return json;
}

Results load_results(const fs::path& path) {
  return parse_results(read_text_file(path, kMaxResultsBytes), path);
}

Results parse_results(std::string_view text, const fs::path& path) {
  Json json = parse_json(text, path);
  if (!json.is_object() || !json.contains("schema") || !json["runs"].is_array())
    throw InputError("{}: this is not a report that --json wrote", path.string());
  if (json["schema"] != kResultsSchema)
    throw InputError("{}: the report has schema {}, and this Memwarp reads {}", path.string(),
                     json["schema"].dump(), kResultsSchema);
  Results results;
  try {
    for (const Json& run : json["runs"]) results.runs.push_back(read_run(run));
  } catch (const Json::exception& error) {
    throw InputError("{}: run {} of the report is damaged ({})", path.string(), results.runs.size() + 1,
                     error.what());
  }
  json.erase("schema");
  json.erase("runs");
  results.header = std::move(json);
  return results;
}

}  // namespace memwarp
