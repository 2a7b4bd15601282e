#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "common/files.hpp"
#include "sim/study/run_result.hpp"

namespace memwarp {

struct RunOptions {
  bool warm = false;
  bool exact = false;
  bool check = true;
  int threads = 1;  ///< That one run may use.
  bool advise = false;
  bool compare_compression = false;
  bool with_detail = false;  ///< See launch_detail().
  uint64_t max_steps = ptx::ExecutionOptions::kDefaultMaxSteps;
  fs::path trace_path;  ///< Where to save the trace, if anywhere.
  std::string trace_format = "native";
  /// Whether a warm run is one of launching back to back. If not, it is a program's single pass, with nothing
  /// emptying L2.
  bool repeats = true;
  /// Called now and then with the share of the run that is done.
  std::function<void(double)> progress;
  bool find_hazards = true;
  /// Shown the launches of a warm run's first pass, the first of which finds the caches empty.
  std::function<void(const std::vector<LaunchResult>&)> on_first_pass;
};

/// What each launch of each pass counted. It holds for the same run on a GPU that differs only in its
/// energies.
using KeptCounts = std::vector<LaunchCounts>;

/// Times a run's launches in order. A warm run makes two passes over them and reports the second.
class RunTiming {
 public:
  RunTiming(const GpuConfig& config, RunOptions options, const WhatIf& what_if = {})
      : session_(config, {options.warm, options.threads, options.with_detail, what_if}),
        options_(std::move(options)) {}

  /// Call first. Launches take their counts from `kept` if it has any, and otherwise add them to it.
  void share_counts(KeptCounts* kept) { kept_ = kept; }
  /// The next launch of the first pass. `launch_count` is for the progress, and may be an underestimate.
  const LaunchResult& time(const LaunchInfo& launch, BlockSource& source, size_t launch_count);
  /// Takes a result as the next launch's.
  void add(LaunchResult result) { results_.push_back(std::move(result)); }
  /// For the launch that has just been timed, if it is given, where its memory may change before finish().
  /// That then gives none.
  std::vector<Advice> take_advice(const RecordedLaunch* launch);
  /// Makes the passes that are still missing, and puts the figures into `result`. The launches are needed
  /// only for those passes and for advice.
  void finish(const std::vector<RecordedLaunch>& launches, RunResult& result);

 private:
  std::vector<Advice> advice_for(const RecordedLaunch& launch, const LaunchCounts& counts,
                                 bool is_alone) const;

  Session session_;
  RunOptions options_;
  bool repeats_ = false;
  KeptCounts* kept_ = nullptr;
  size_t timed_launches_ = 0;
  std::vector<LaunchResult> results_;
  std::map<std::string, std::pair<size_t, LaunchCounts>>
      longest_;  ///< Each kernel's longest launch, for advice.
};

}  // namespace memwarp
