#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "sim/study/run.hpp"
#include "traces/contents_keeper.hpp"
#include "traces/file/trace_io.hpp"

namespace memwarp {

/// Executes and times launches one after another, and keeps what later passes over them need.
class Launcher {
 public:
  using Observer = std::function<void(const BlockTrace&)>;

  /// With `records`, the launches can be timed again even if the options do not call for it.
  Launcher(const DeviceMemory& memory, RunTiming& timing, const RunOptions& options, Recording& recording,
           bool records);

  /// Whether anything but the kernels' own addresses could depend on the values in memory.
  bool needs_values() const;
  /// Unless `for_results`, only what the trace depends on is executed. `observe` is shown every block.
  const LaunchResult& run(const std::shared_ptr<ptx::KernelLaunch>& launch, bool for_results,
                          size_t launch_count, const Observer& observe = {});
  /// For a launch that has run already.
  const LaunchResult& time_stored(RecordedLaunch launch);
  /// Hands over the launches that have been kept so far.
  std::vector<RecordedLaunch> take_launches();
  /// Gives what run() would for results, of a launch that is not data dependent and that another thread
  /// executes. add_findings() must follow once that has ended.
  void time_beside(const std::shared_ptr<ptx::KernelLaunch>& launch, size_t launch_count);
  /// Takes the warnings and hazards of a launch that has run.
  void add_findings(const ptx::KernelLaunch& launch);
  /// Completes the saved trace, if there is one.
  void finish(int architecture);

 private:
  /// Of the last of the recording's launches.
  const LaunchResult& time(BlockSource& source, size_t launch_count, const Observer& observe);

  const DeviceMemory* memory_;
  RunTiming* timing_;
  bool advises_;
  Recording* recording_;
  bool records_;
  ContentsKeeper contents_;
  std::unique_ptr<TraceSink> writer_;
  /// Each kernel's longest launch, and its duration in ns. Advice needs no other.
  std::map<std::string, std::pair<size_t, double>> longest_;
};

}  // namespace memwarp
