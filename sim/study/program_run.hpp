#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "sim/study/host_link.hpp"
#include "sim/study/launcher.hpp"
#include "sim/study/managed_memory.hpp"
#include "sim/study/program_journal.hpp"

namespace memwarp {

/// The GPU of a whole program, whose launches come one at a time between its own work.
class ProgramRun {
 public:
  explicit ProgramRun(ProgramRequest request);

  const ProgramRequest& request() const { return request_; }
  const GpuConfig& config() const { return config_; }
  DeviceMemory& memory() { return memory_; }
  ManagedMemory& managed() { return managed_; }
  /// Simulated, since the program began.
  double clock_us() const { return clock_us_; }
  void spend(double microseconds) { clock_us_ += microseconds; }
  void spend_on_link(double bytes) { spend(link_time_us(config_, bytes)); }
  /// Spends the time of the managed memory that the program has brought back to the host.
  void follow_host() { spend_on_link(static_cast<double>(managed_.follow_host())); }
  void warn(const std::string& text);

  /// A launch that cannot start is an ImpossibleLaunch, and changes nothing.
  void launch(const ptx::CompiledKernel& kernel, ptx::LoadedModule& module,
              const ptx::LaunchRequest& request);
  void note_refused_launch(const ptx::CompiledKernel& kernel, const std::string& reason);
  void note_fault(const std::string& text);
  /// For a program that exits in order.
  void finish();

 private:
  bool matches(const ptx::CompiledKernel& kernel);
  bool is_chosen(const ptx::CompiledKernel& kernel);
  void run_untimed(ptx::KernelLaunch& launch);
  void run_timed(const std::shared_ptr<ptx::KernelLaunch>& launch, const ptx::LaunchRequest& request);
  LinkUse follow_launch(const KernelCode& code, const TraceSurvey& survey);
  /// Hands `news` over, with the warnings and hazards that have come since the last time.
  void publish(RunResult news = {}, const std::string& identity = {});

  ProgramRequest request_;
  GpuConfig config_;
  DeviceMemory memory_;
  ManagedMemory managed_;
  RunTiming timing_;
  Recording recording_;
  Launcher launcher_;
  JournalWriter journal_;
  LaunchCensus census_;
  size_t published_warnings_ = 0;
  size_t published_hazards_ = 0;
  bool has_faulted_ = false;
  double clock_us_ = 0;
  double link_bytes_ = 0;
  size_t timed_launches_ = 0;
  std::set<std::string> launched_;
  std::set<std::string> advised_;
  std::set<std::string> calls_;  ///< Those that have been timed, by kernel, shape and arguments.
  /// With cold caches, a launch's time follows from its trace alone. These are by the digest of the whole
  /// trace.
  std::map<std::string, LaunchResult> known_;
};

}  // namespace memwarp
