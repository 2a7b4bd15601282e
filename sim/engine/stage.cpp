#include "sim/engine/stage.hpp"

#include <atomic>
#include <chrono>

#include "common/parallel.hpp"

namespace memwarp {

Stage::Stage(uint32_t parts, uint32_t most_groups)
    : group_mask_(std::bit_ceil(std::min(parts, most_groups)) - 1) {
  static_assert(kMaxGroups == Outbox<int>::kMaxTrays);
  next_of_group_.fill(kNoTick);
}

void Stage::run(Tick until, int threads) {
  uint32_t due = 0;
  for_each_bit(waiting_groups_, [&](int group) { due |= (next_of_group_[group] < until ? 1U : 0) << group; });
  if (threads > 1 && !runs_alone_ && !std::has_single_bit(due)) {
    run_side_by_side(due, until, threads);
  } else {
    for_each_bit(due,
                 [&](int group) { next_of_group_[group] = run_group(group, next_of_group_[group], until); });
  }
  next_ = kNoTick;
  for_each_bit(std::exchange(waiting_groups_, 0), [&](int group) {
    if (next_of_group_[group] != kNoTick) expect(group, next_of_group_[group]);
  });
  for (const std::unique_ptr<Route>& route : routes_) route->deliver(due);
}

[[gnu::noinline]] void Stage::run_side_by_side(uint32_t groups, Tick until, int threads) {
  constexpr double kWorkPerThreadNs = 10'000;
  std::array<uint32_t, kMaxGroups> due{};
  size_t count = 0;
  for_each_bit(groups, [&](int group) { due[count++] = group; });
  // Windows are short, so sharing them out pays only on cores that would be idle.
  threads = BackgroundWork::threads_left(threads);
  threads = std::clamp(static_cast<int>(work_ns_ / kWorkPerThreadNs), 1,
                       std::min(threads, static_cast<int>(count)));
  const auto start = std::chrono::steady_clock::now();
  // Each thread starts with the same groups each time, which its caches still hold, and then helps with the
  // rest.
  std::atomic<uint32_t> taken = 0;
  parallel_for(threads, threads, [&](size_t share) {
    for (size_t step = 0; step < count; ++step) {
      const uint32_t group = due[(share * count / threads + step) % count];
      if ((taken.fetch_or(1U << group) >> group & 1) == 0)
        next_of_group_[group] = run_group(group, next_of_group_[group], until);
    }
  });
  const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
  work_ns_ += (took.count() * threads - work_ns_) / 4;
}

}  // namespace memwarp
