#include "hwmodels/dram/scheduler.hpp"

namespace memwarp {
namespace {

class RowHitsFirst : public DramScheduler {
 public:
  Choice choose(const DramQueue& queue, const DramBanks& banks, Time now) const override {
    Time retry = kNever;
    for (PoolId id = queue.oldest_row_hit(); id != kNoItem; id = queue.row_hit_after(id)) {
      const Time ready = banks.ready_time(queue[id]);
      if (ready <= now) return {id};
      retry = std::min(retry, ready);
    }
    for (PoolId id = queue.oldest(); id != kNoItem && retry > banks.earliest_opening();
         id = queue.after(id)) {
      const Time ready = banks.ready_time(queue[id]);
      if (ready <= now) return {id};
      retry = std::min(retry, ready);
    }
    return {.retry = retry};
  }
};

}  // namespace

DramSchedulerPolicy row_hits_first_scheduler() {
  return {"row_hits_first",
          "Of those that are ready, the oldest whose row is open, or else the oldest (FR-FCFS)",
          std::make_unique<RowHitsFirst>};
}

}  // namespace memwarp
