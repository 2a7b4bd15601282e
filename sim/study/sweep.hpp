#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/study/plan.hpp"
#include "sim/study/results_file.hpp"
#include "traces/ptx/compile/file_set.hpp"

namespace memwarp {

/// Of this program, and of the compilers that the plan needs, in terms that are the same on another machine.
std::string identity_of_tools(const Plan& plan);

/// Every `count`-th point of a sweep.
struct Shard {
  size_t index = 0;
  size_t count = 1;

  /// "I/N", where I counts from 0 or from 1: N/N is 0/N.
  static Shard parse(const std::string& text);
};

/// The `sweep` field of a report: what a table of the plan's points needs, and what tells its shards from
/// another's.
nlohmann::ordered_json describe_sweep(const Plan& plan, const RunOptions& options);

/// Keeps a sweep's finished points in the cache folder, so that the same command can go on where it was
/// stopped.
class Journal {
 public:
  /// One that keeps nothing.
  Journal() = default;
  Journal(const Plan& plan, const RunOptions& options, Shard shard);

  /// Forgets the kept points if a file that they came from has changed. Otherwise those files count as read.
  void resume() const;
  /// Empty if the point has not been finished, or its file is damaged.
  std::optional<RunResult> find(size_t point) const;
  /// If the cache cannot be written, the sweep only cannot resume.
  void keep(const RunResult& result) const;
  /// Call it once the reports are written.
  void discard() const;

 private:
  /// Empty if any has changed.
  std::vector<ptx::FileSet> unchanged_inputs() const;

  fs::path folder_;
};

/// Runs the points of the shard that the journal lacks. `on_resume` hears how many it has, if it has any.
std::vector<RunResult> run_sweep(const Plan& plan, const RunOptions& options, int threads, Shard shard,
                                 const Journal& journal, const std::function<void(size_t)>& on_resume);

/// The reports of a sweep's shards as one. A point that is missing is an error.
Results merge_shards(const std::vector<std::string>& files);

}  // namespace memwarp
