#include "sim/study/pareto.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>

#include "sim/study/time_range.hpp"

namespace memwarp {
namespace {

std::array<double, 4> costs_of(const RunResult* run) {
  // Another order of the sums changes the error's last digits, which must not keep a point on the front.
  constexpr double kErrorStep = 1e-5;
  return {run->time_us, run->energy_j, run->footprint_bytes(),
          std::round(run->figure("relative_error").value_or(0) / kErrorStep)};
}

bool beats(const RunResult* a, const RunResult* b) {
  return costs_of(a) != costs_of(b) && std::ranges::equal(costs_of(a), costs_of(b), std::less_equal<>());
}

/// Of a run that `other` beats. Much of the energy follows the time, so it is no more certain.
bool is_as_good(const RunResult* run, const RunResult* other) {
  const auto own = costs_of(run);
  const auto theirs = costs_of(other);
  return times_tie(*run, *other) && own[1] <= theirs[1] * (1 + tie_share(*run, *other)) &&
         own[2] <= theirs[2] && own[3] <= theirs[3];
}

}  // namespace

std::vector<RunResult*> pareto_front(std::vector<RunResult*> runs) {
  // In this order, a run can be beaten only by one before it.
  std::ranges::stable_sort(runs, {}, costs_of);
  std::vector<RunResult*> front;
  for (RunResult* run : runs) {
    if (std::ranges::none_of(front, [&](const RunResult* other) { return beats(other, run); }))
      front.push_back(run);
  }
  return front;
}

void mark_front(const std::vector<RunResult*>& runs) {
  const std::vector<RunResult*> front = pareto_front(runs);
  std::map<RunResult*, size_t> ranks;
  size_t rank = 1;
  // A tie ends at a gap. Where times lie so close that there is none, it ends once it spans twice as much.
  for (size_t index = 0, first = 0; index < front.size(); ++index) {
    if (index != first &&
        !(times_tie(*front[index], *front[index - 1]) && times_tie(*front[index], *front[first], 2))) {
      first = index;
      ++rank;
    }
    ranks[front[index]] = rank;
    front[index]->findings["tuning"]["pareto"] = true;
  }
  for (RunResult* run : runs) {
    const auto beats_it = [&](const RunResult* best) { return beats(best, run); };
    const auto outclasses_it = [&](const RunResult* best) {
      return beats_it(best) && !is_as_good(run, best);
    };
    if (!ranks.contains(run) && std::ranges::none_of(front, outclasses_it))
      ranks[run] = ranks.at(*std::ranges::find_if(front, beats_it));
  }
  std::vector<size_t> sharers(rank + 1);
  for (const auto& [run, own] : ranks) ++sharers[own];
  for (const auto& [run, own] : ranks)
    run->findings["tuning"].update({{"rank", own}, {"tie", sharers[own] > 1}});
}

}  // namespace memwarp
