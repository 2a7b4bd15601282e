#include "validation/validate.hpp"

#include <mutex>

#include "common/parallel.hpp"

namespace memwarp {
namespace {

void add_error(ErrorSummary& summary, double error, bool fitted) {
  const auto update = [](double& mean, double value, size_t count) {
    mean += (value - mean) / static_cast<double>(count);
  };
  update(summary.mean, error, ++summary.rows);
  update(summary.share_close, error <= ErrorSummary::kCloseEnough ? 1 : 0, summary.rows);
  summary.worst = std::max(summary.worst, error);
  summary.fitted_rows += fitted ? 1 : 0;
  if (!fitted)
    update(summary.mean_unfitted.emplace(summary.mean_unfitted.value_or(0)), error,
           summary.rows - summary.fitted_rows);
}

}  // namespace

void Workers::for_each(size_t count, const std::function<void(size_t)>& task) const {
  std::mutex mutex;
  double done = 0;
  parallel_for(count, threads, [&](size_t index) {
    task(index);
    const std::scoped_lock lock(mutex);
    if (progress) progress(++done / static_cast<double>(count));
  });
}

std::vector<Comparison> compare(const std::vector<ConfiguredRow>& rows, const Workers& workers) {
  std::vector<Comparison> comparisons(rows.size());
  workers.for_each(rows.size(), [&](size_t index) {
    const auto [config, row] = rows[index];
    comparisons[index] = {*row, config->name, row->probe->predict(*config, row->inputs),
                          config->fitted_to.contains(row->identity())};
  });
  return comparisons;
}

std::vector<ErrorSummary> summarise(const std::vector<Comparison>& comparisons) {
  std::vector<ErrorSummary> summaries;
  for (const Comparison& comparison : comparisons) {
    for (size_t output = 0; output < comparison.predicted.size(); ++output) {
      auto summary = std::ranges::find_if(summaries, [&](const ErrorSummary& other) {
        return other.gpu == comparison.gpu && other.probe == comparison.measured.probe &&
               other.output == output;
      });
      if (summary == summaries.end())
        summary = summaries.insert(summary, {comparison.gpu, comparison.measured.probe, output});
      add_error(*summary, std::abs(comparison.error(output)), comparison.fitted);
    }
  }
  return summaries;
}

}  // namespace memwarp
