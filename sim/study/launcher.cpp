#include "sim/study/launcher.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "sim/study/replay.hpp"
#include "traces/stream/block_store.hpp"

namespace memwarp {

Launcher::Launcher(const DeviceMemory& memory, RunTiming& timing, const RunOptions& options,
                   Recording& recording, bool records)
    : memory_(&memory),
      timing_(&timing),
      advises_(options.advise),
      recording_(&recording),
      records_(records || (options.warm && options.repeats) || options.compare_compression),
      contents_(memory),
      writer_(options.trace_path.empty() ? nullptr : create_trace(options.trace_path, options.trace_format)) {
}

bool Launcher::needs_values() const {
  return writer_ || std::ranges::any_of(memory_->buffers(), &Buffer::compressible);
}

const LaunchResult& Launcher::run(const std::shared_ptr<ptx::KernelLaunch>& launch, bool for_results,
                                  size_t launch_count, const Observer& observe) {
  RecordedLaunch& recorded = recording_->launches.emplace_back(
      RecordedLaunch{launch->info(), [launch] { return launch->trace_again(); }});
  LaunchInfo& info = recorded.info;
  std::shared_ptr<BlockStore> store;
  info.contents = contents_.before_launch();
  if (!info.contents.empty() || (for_results && records_) || (advises_ && launch->is_data_dependent())) {
    store = std::make_shared<BlockStore>(info.warps_per_block());
    recorded.open = [store] { return store->open(); };
  }
  // What a write does to a compressed unit is known only once the launch has ended, so it is timed
  // afterwards.
  std::unique_ptr<BlockSource> playback;
  if (!info.contents.empty()) {
    for (uint64_t block = 0; block < info.grid.count(); ++block) store->add(launch->blocks().next());
    contents_.after_launch(info.contents);
    playback = std::exchange(store, nullptr)->open();
  }

  const Observer keep = [&](const BlockTrace& block) {
    if (observe) observe(block);
    store->add(block);
  };
  BlockSource& source = playback ? *playback : for_results ? launch->blocks() : launch->trace_for_suspects();
  const LaunchResult& result = time(source, launch_count, store ? keep : observe);
  add_findings(*launch);
  return result;
}

const LaunchResult& Launcher::time_stored(RecordedLaunch launch) {
  return time(*recording_->launches.emplace_back(std::move(launch)).open(), 1, {});
}

const LaunchResult& Launcher::time(BlockSource& source, size_t launch_count, const Observer& observe) {
  std::vector<RecordedLaunch>& launches = recording_->launches;
  if (writer_) writer_->begin_launch(launches.back().info);
  ObservedSource observed(source, [&](const BlockTrace& block) {
    if (writer_) writer_->add_block(block);
    if (observe) observe(block);
  });
  const LaunchResult& result =
      timing_->time(launches.back().info, writer_ || observe ? observed : source, launch_count);
  if (records_) return result;
  if (!advises_) {
    launches.pop_back();
    return result;
  }
  std::pair shorter{launches.size() - 1, result.metric("gpu__time_duration.sum")};
  const auto [longest, is_first] = longest_.try_emplace(result.kernel, shorter);
  if (shorter.second > longest->second.second) std::swap(shorter, longest->second);
  if (!is_first) launches[shorter.first] = {};
  return result;
}

std::vector<RecordedLaunch> Launcher::take_launches() {
  longest_.clear();
  return std::exchange(recording_->launches, {});
}

void Launcher::time_beside(const std::shared_ptr<ptx::KernelLaunch>& launch, size_t launch_count) {
  RecordedLaunch& recorded = recording_->launches.emplace_back(
      RecordedLaunch{launch->info(), [launch] { return launch->trace_again(); }});
  const std::unique_ptr<BlockSource> source = recorded.open();
  const auto store = std::make_shared<BlockStore>(recorded.info.warps_per_block());
  if (records_) recorded.open = [store] { return store->open(); };
  time(*source, launch_count, [&](const BlockTrace& block) {
    if (records_) store->add(block);
  });
}

void Launcher::add_findings(const ptx::KernelLaunch& launch) {
  std::vector<std::string>& warnings = recording_->facts.warnings;
  for (const std::string& warning : launch.warnings()) {
    if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  }
  for (const Hazard& hazard : launch.hazards()) add_hazard(recording_->facts.hazards, hazard);
}

void Launcher::finish(int architecture) {
  if (writer_) writer_->finish(trace_summary(recording_->facts, architecture));
}

}  // namespace memwarp
