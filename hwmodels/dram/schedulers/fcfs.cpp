#include "hwmodels/dram/scheduler.hpp"

namespace memwarp {
namespace {

class FirstComeFirstServed : public DramScheduler {
 public:
  Choice choose(const DramQueue& queue, const DramBanks& banks, Time now) const override {
    const Time ready = banks.ready_time(queue[queue.oldest()]);
    return ready <= now ? Choice{queue.oldest()} : Choice{.retry = ready};
  }
};

}  // namespace

DramSchedulerPolicy fcfs_scheduler() {
  return {"fcfs", "First come, first served: all wait for the oldest",
          std::make_unique<FirstComeFirstServed>};
}

}  // namespace memwarp
