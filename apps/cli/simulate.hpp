#pragma once

#include "apps/cli/answer.hpp"
#include "apps/cli/terminal.hpp"
#include "sim/study/plan.hpp"

namespace memwarp {

/// What a program that calls a command within its own process gives it beyond the words.
struct Caller {
  std::function<void(double share)> progress;
  /// For what no flag can say, such as a value with a comma or a kernel in memory.
  std::function<void(Plan&)> amend_plan;
  bool wants_html = false;
};

/// The command line of `run`, `replay`, `sweep`, `study`, `tune` or `llm`.
struct SimulateFlags {
  enum class Command : uint8_t { kRun, kReplay, kSweep, kStudy, kTune, kLlm };

  Command command = Command::kRun;
  std::string subject;
  std::vector<std::string> gpus;
  std::vector<std::string> settings;
  std::vector<std::string> axes;
  std::vector<std::string> requirements;
  std::string cache;
  std::vector<std::string> compressible;
  ReportFlags reports;
  std::string timeline;
  std::string shard;
  std::string saved_study;
  std::string trace;
  std::string against;
  std::string trace_format = "native";
  int threads = 0;
  bool exact = false;
  bool no_check = false;
  bool no_hazards = false;
  bool compare_compression = false;
  bool fresh = false;
  bool same_work = false;
  std::optional<bool> advice;
  std::optional<size_t> simulations;
  std::string max_bytes;
  std::optional<double> max_error;
  uint64_t max_steps = ptx::ExecutionOptions::kDefaultMaxSteps;
  FileLaunch launch;
  const Caller* caller = nullptr;  ///< Null at the terminal.
};

Plan make_plan(const SimulateFlags& flags);
/// Checks the outputs' places too, and that the command gives the figures that are required of it.
RunOptions make_options(const SimulateFlags& flags, const Plan& plan, ProgressBar& bar);
int thread_count(int flag);

/// `amend` may add to the results before they are reported.
Answer simulate(const SimulateFlags& flags, const std::function<void(std::vector<RunResult>&)>& amend = {});

}  // namespace memwarp
