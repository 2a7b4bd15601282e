#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/error.hpp"
#include "common/parallel.hpp"
#include "hwmodels/config/keys.hpp"
#include "hwmodels/config/loader.hpp"
#include "sim/study/identity.hpp"
#include "sim/study/plan.hpp"
#include "sim/study/replay.hpp"
#include "sim/study/work.hpp"

namespace memwarp {
namespace {

/// Whether only the bytes that they touch can tell if the cases do the same work. Cases that differ only in
/// hardware do, and built-in workloads state theirs.
bool needs_touched_bytes(const Plan& plan) {
  const auto is_builtin = [&](const Case& one) {
    return is_builtin_workload(one.workload.empty() ? plan.workload : one.workload);
  };
  if (std::ranges::all_of(plan.cases, is_builtin)) return false;
  const auto execution_of = [](const Case& one) {
    std::vector<std::string> words{one.workload};
    for (const Assignment& setting : one.settings) {
      if (lower_case(setting.key) != "gpu" && !as_config_setting(setting))
        words.insert(words.end(), {setting.key, setting.value});
    }
    return words;
  };
  return std::ranges::any_of(
      plan.cases, [&](const Case& one) { return execution_of(one) != execution_of(plan.cases.front()); });
}

/// All of a GPU that decides a launch's counts.
std::string identity_of_timing(const GpuConfig& config) { return identity_of(config_values(config, false)); }

bool sets_energies(const Case& one) {
  return std::ranges::any_of(one.settings, [](const Assignment& setting) {
    const std::optional<Assignment> of_gpu = as_config_setting(setting);
    return of_gpu && lower_case(of_gpu->key).starts_with("energy.");
  });
}

class PlanRunner {
 public:
  PlanRunner(const Plan& plan, const RunOptions& options, const PlanPart& part)
      : plan_(&plan),
        options_(&options),
        part_(&part),
        counts_touched_(needs_touched_bytes(plan)),
        varies_energies_(std::ranges::any_of(plan.cases, sets_energies)),
        results_(part.points.size()),
        errors_(part.points.size()) {}

  std::vector<RunResult> run(int threads) {
    const std::vector<std::vector<size_t>> batches = make_batches(threads);
    parallel_for(batches.size(), threads, [&](size_t index) {
      run_batch(batches[index], ceil_div(threads, static_cast<int>(batches.size())));
    });
    // A mistake that is common to all the points is the command's, and not theirs.
    const bool all_failed = std::ranges::count(errors_, nullptr) == 0 && !errors_.empty();
    if (all_failed && (results_.size() == plan_->point_count() || !has_valid_point()))
      std::rethrow_exception(errors_.front());
    return std::move(results_);
  }

 private:
  /// A batch is executed once and timed for each of its points. Those that could be one are split to keep the
  /// threads busy.
  std::vector<std::vector<size_t>> make_batches(int threads) {
    if (results_.size() == 1) return {{0}};
    const size_t longest = ceil_div<size_t>(results_.size(), threads);
    std::vector<std::vector<size_t>> batches;
    std::map<std::string, size_t> open;
    for (size_t index = 0; index < results_.size(); ++index) {
      attempt(index, [&] {
        const auto [entry, is_new] =
            open.try_emplace(make_job(*plan_, part_->points[index]).trace_key, batches.size());
        if (is_new || plan_->is_trace || batches[entry->second].size() == longest) {
          entry->second = batches.size();
          batches.emplace_back();
        }
        batches[entry->second].push_back(index);
      });
    }
    return batches;
  }

  bool has_valid_point() const {
    for (size_t point = 0; point < plan_->point_count(); ++point) {
      try {
        make_job(*plan_, point);
        return true;
      } catch (const InputError&) {
        continue;
      }
    }
    return false;
  }

  void run_batch(const std::vector<size_t>& batch, int threads) {
    Recording recording;
    std::map<std::string, KeptCounts> known_counts;
    for (const size_t index : batch) {
      RunOptions own = *options_;
      own.threads = threads;
      if (part_->points[index] != 0) own.trace_path.clear();
      double own_done = 0;
      own.progress = [&](double share) { advance(share - std::exchange(own_done, share)); };
      attempt(index, [&] {
        const Job job = make_job(*plan_, part_->points[index]);
        RunResult& result = results_[index];
        // They are put back only by a run that ends well.
        const std::string timing = varies_energies_ ? identity_of_timing(job.config) : "";
        KeptCounts counts = std::exchange(known_counts[timing], {});
        KeptCounts* shared = varies_energies_ ? &counts : nullptr;
        if (!job.workload) {
          result = replay_trace(plan_->workload, job.config, own, job.compressible);
        } else if (recording.owner) {
          result = time_recording(recording, job.config, own, shared);
        } else {
          counts.clear();
          result = execute(job, own, index != batch.back(), recording, shared);
        }
        known_counts[timing] = std::move(counts);
        result.label = job.label;
        result.parameters.update(job.further_parameters);
        if (plan_->cases.size() > 1 || !plan_->varied_keys.empty() || !job.label.empty())
          result.point = part_->points[index];
        if (part_->on_result) part_->on_result(result);
      });
      own.progress(1);
    }
  }

  RunResult execute(const Job& job, const RunOptions& options, bool others_follow, Recording& recording,
                    KeptCounts* counts) const {
    // Saving a trace changes which blocks run, so that run stands for no other.
    const bool is_reused = others_follow && options.trace_path.empty() && plan_->launch.dumps.empty();
    RunResult result = run_workload(*job.workload, job.config, options,
                                    is_reused || counts_touched_ ? &recording : nullptr, counts);
    if (counts_touched_) {
      const TouchedBytes touched = TouchedBytes::count(recording.launches);
      touched.store_in(result);
      touched.store_in(recording.facts);
    }
    return result;
  }

  void advance(double runs) {
    const std::scoped_lock lock(progress_mutex_);
    done_ += runs;
    if (options_->progress) options_->progress(done_ / static_cast<double>(results_.size()));
  }

  template <class Action>
  void attempt(size_t index, Action action) {
    if (plan_->varied_keys.empty()) return action();
    try {
      action();
    } catch (const InputError& error) {
      fail(index, error.what(), false);
    } catch (const KernelFault& error) {
      fail(index, error.what(), true);
    }
  }

  void fail(size_t index, const char* reason, bool faulted) {
    errors_[index] = std::current_exception();
    const size_t point = part_->points[index];
    const Case& one_case = plan_->cases[point % plan_->cases.size()];
    RunResult& result = results_[index] = {.workload = plan_->workload,
                                           .label = one_case.label,
                                           .gpu = plan_->gpu_of(point),
                                           .warm = options_->warm,
                                           .point = point,
                                           .error = reason,
                                           .faulted = faulted};
    for (const auto& [key, value] : one_case.settings) result.parameters[key] = typed_setting(value);
  }

  const Plan* plan_;
  const RunOptions* options_;
  const PlanPart* part_;
  bool counts_touched_;
  bool varies_energies_;
  std::vector<RunResult> results_;
  std::vector<std::exception_ptr> errors_;
  std::mutex progress_mutex_;
  double done_ = 0;
};

}  // namespace

std::vector<RunResult> run_plan(const Plan& plan, const RunOptions& options, int threads,
                                const std::optional<PlanPart>& part) {
  if (plan.cases.size() > 1 && (!options.trace_path.empty() || !plan.launch.dumps.empty()))
    throw InputError("--save-trace and --dump keep the outcome of one run, and this command makes {}",
                     plan.cases.size());
  PlanPart whole{std::vector<size_t>(part ? 0 : plan.point_count())};
  std::iota(whole.points.begin(), whole.points.end(), 0);
  return PlanRunner(plan, options, part ? *part : whole).run(threads);
}

}  // namespace memwarp
