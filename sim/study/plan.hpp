#pragma once

#include "kernels/user/file_workload.hpp"
#include "sim/study/run.hpp"

namespace memwarp {

/// Settings that are simulated on each GPU: workload parameters, and config keys with the prefix "gpu.".
struct Case {
  std::string label;
  std::vector<Assignment> settings;
  std::string workload;  ///< Empty for the plan's.
  size_t baseline = 0;   ///< The case that its saving and speed-up are relative to.
};

/// The runs that one command asks for: every case on every GPU.
struct Plan {
  std::string title;
  std::string workload;  ///< A built-in name, a .cu or .ptx file, or with `is_trace` a trace.
  bool is_trace = false;
  bool warm = false;  ///< What a study asks for, unless the command says otherwise.
  FileLaunch launch;
  std::vector<std::string> gpus;
  std::vector<Assignment> settings;  ///< Common to all cases.
  std::vector<Case> cases{1};
  std::vector<std::string> varied_keys;
  std::vector<std::string> axes;  ///< As they were given to vary().
  /// For a kernel whose arguments are in this process: its workload in that case, with those settings.
  std::function<WorkloadBuilder(const Plan&, size_t case_index, const std::vector<Assignment>&)> own_workload;

  /// Multiplies the cases by the values of "KEY=A,B,C". A value may be a range: FIRST..LAST, with :STEP or
  /// :xFACTOR.
  void vary(const std::string& axis);
  size_t point_count() const { return gpus.size() * cases.size(); }
  /// A setting of "gpu" goes before `gpus`.
  std::string gpu_of(size_t point) const;
};

/// One run of a plan, checked and ready.
struct Job {
  std::string label;
  GpuConfig config;
  nlohmann::ordered_json further_parameters;  ///< The settings that are not the workload's own.
  std::optional<ResolvedWorkload> workload;   ///< Empty for a trace.
  std::optional<std::vector<std::string>> compressible;
  std::string trace_key;  ///< Jobs with equal keys execute alike, and differ only in how they are timed.
};

/// A setting goes into a report as a number if it is one.
nlohmann::ordered_json typed_setting(const std::string& text);

/// Points are numbered by GPU, then by case.
Job make_job(const Plan& plan, size_t point);

/// Which points of a plan to run, and what to do with each as it ends.
struct PlanPart {
  std::vector<size_t> points;
  std::function<void(const RunResult&)> on_result;
};

constexpr size_t kMaxRuns = 100'000;

/// The workload of the plan's first run.
ResolvedWorkload resolve_workload(const Plan& plan);

/// Checks every run before it starts any. If the plan varies a key, a point that cannot run gets a result
/// with the reason, unless none can.
std::vector<RunResult> run_plan(const Plan& plan, const RunOptions& options, int threads,
                                const std::optional<PlanPart>& part = {});

}  // namespace memwarp
