#include "sim/engine/activity.hpp"

#include <utility>

namespace memwarp {

void ActivityLog::add_sample(Time now, Activity::Traffic traffic) {
  std::vector<Activity::Traffic>& samples = activity_->samples;
  samples.emplace_back(std::move(traffic)).time_ns = to_ns(now);
  if (samples.size() == Activity::kMaxSamples) {
    for (size_t index = 0; index < samples.size() / 2; ++index)
      std::swap(samples[index], samples[2 * index + 1]);
    samples.resize(samples.size() / 2);
    interval_ *= 2;
  }
  next_sample_ = now + interval_;
}

void ActivityLog::add_block(uint32_t block_slot, Time start, Time end) {
  if (activity_->blocks.size() < Activity::kMaxBlocks)
    activity_->blocks.push_back({block_slot, to_ns(start), to_ns(end)});
}

void ActivityLog::finish(Time end) {
  // Write-backs can go on after the launch has ended.
  std::erase_if(activity_->samples,
                [&](const Activity::Traffic& sample) { return sample.time_ns >= to_ns(end); });
  if (end > 0) activity_->samples.emplace_back(activity_->total).time_ns = to_ns(end);
}

}  // namespace memwarp
