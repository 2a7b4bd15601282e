#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/workload.hpp"
#include "sim/advice/advice.hpp"
#include "sim/analysis/launch_result.hpp"
#include "traces/hazard.hpp"

namespace memwarp {

/// The same run on a real GPU.
struct HardwareRun {
  std::string device;
  std::string check;
  std::string check_message;
  double time_us = 0;
  std::map<std::string, bool> compression_granted;  ///< For each buffer that asked for it.
  std::string timed_by;                             ///< "profiler" or "events".
  /// What the model gives for the same span: cold, the launches alone; warm, each with its gap.
  double predicted_us = 0;
};

/// Figures that differ by a smaller share are as good as equal: a GPU's own times vary by as much.
constexpr double kNoiseShare = 0.02;

struct TimeInterval {
  double low_us = 0;
  double high_us = 0;
};

/// How far to trust a run's time.
struct TimeRange {
  TimeInterval whole;
  std::vector<TimeInterval> launches;
  std::string basis;      ///< Whether the GPU was "measured", "inherited" its errors, or was "changed".
  std::string errors_of;  ///< The GPU whose measured kernels gave the range.
  double tie_share = 0;
  std::string text;  ///< The basis in words.
  std::vector<std::string> caveats;
};

struct RunResult {
  std::string workload;
  std::string label;  ///< The name of the case, in a study.
  std::string gpu;
  nlohmann::ordered_json parameters = nlohmann::ordered_json::object();
  bool warm = false;
  std::string check = "none";  ///< Or "passed" or "failed".
  std::string check_message;
  double time_us = 0;
  double energy_j = 0;
  std::optional<uint64_t> weight_bytes;
  RunFigures figures;
  std::vector<std::string> warnings;
  bool hazards_searched = false;
  std::vector<Hazard> hazards;
  std::vector<LaunchResult> launches;
  std::vector<Advice> advice;  ///< The largest gain first.
  std::optional<HardwareRun> hardware;
  std::optional<TimeRange> time_range;  ///< Reports of release 0.1.0 have none.
  /// What only some commands find, as objects or lists under the names that they have in the report.
  nlohmann::ordered_json findings = nlohmann::ordered_json::object();

  std::optional<size_t> point;  ///< Its place among the runs of a sweep.
  std::string error;            ///< Why a point of a sweep has no result.
  bool faulted = false;         ///< Whether that is a fault of the kernel's.

  /// One of `figures`, or `time_us`, `energy_j`, `weight_bytes`, `footprint_bytes` or `hazard_count`.
  std::optional<double> figure(std::string_view name) const;
  /// Whether it has a time. A point that could not run has none, nor has a program with no timed launch.
  bool was_timed() const { return error.empty() && time_us > 0; }
  /// Whether it ran, and nothing shows that its output is wrong or could be.
  bool is_sound() const { return error.empty() && check != "failed" && hazards.empty(); }
  /// The range of one of `launches`.
  std::optional<TimeInterval> interval_of(const LaunchResult& launch) const;
  /// Without the gaps between them.
  double launches_time_us() const;
  /// Over all launches, in both directions.
  double dram_bytes() const;
  /// Written, and in neither the time nor the bytes of DRAM. With cold caches each launch leaves its own.
  double dirty_bytes_left() const;
  /// Of the weights if there are any, and otherwise of all buffers.
  double footprint_bytes() const;
};

/// A parameter's value without JSON's quotes.
inline std::string plain_text(const nlohmann::ordered_json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

}  // namespace memwarp
