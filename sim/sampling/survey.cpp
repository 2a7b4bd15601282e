#include "sim/sampling/survey.hpp"

#include <numeric>
#include <utility>

namespace memwarp {
namespace {

constexpr int kRecentFetchBits = 15;

/// What each run of instructions takes with no other warp present, and no wait for memory.
std::vector<double> times_alone(const Schedule& schedule) {
  std::vector<double> times;
  for (uint32_t index : schedule.first_step) {
    double& time = times.emplace_back();
    for (bool more = true; more; ++index) {
      const Step& step = schedule.steps[index];
      time += static_cast<double>(std::max(step.cost.alone, std::ranges::max(step.cost.pipe)));
      more = !step.ends_run;
    }
  }
  return times;
}

}  // namespace

Survey::Survey(const TimedGpu& gpu, AccessCounter& counter)
    : gpu_(&gpu),
      counter_(&counter),
      l2_contents_(gpu.l2->duplicate()),
      l2_(gpu, l2_contents_, l2_counts_),
      meter_(gpu),
      run_times_(times_alone(*gpu.schedule)),
      cycle_(gpu.config->sm_clock().period()),
      l1_latency_(static_cast<double>(gpu.config->sm_clock().cycles(gpu_->config->l1.latency_cycles))),
      l2_latency_(l1_latency_ +
                  static_cast<double>(gpu.config->l2_clock().cycles(
                      2 * gpu_->config->crossbar.latency_cycles + gpu_->config->l2.latency_cycles))),
      bridge_latency_(static_cast<double>(
          gpu.config->l2_clock().cycles(2 * gpu_->config->crossbar.bridge_latency_cycles))),
      dram_latency_(static_cast<double>(from_ns(
          gpu_->config->dram.controller_ns + gpu_->config->dram.activate_ns + gpu_->config->dram.read_ns))),
      lookup_bytes_(UntimedL2::kBatchRequests + kWarpSize),
      recent_fetches_(size_t{1} << kRecentFetchBits) {
  evidence_.run_times.resize(run_times_.size());
  l2_counts_.begin_launch(*gpu.sites);
  for (int sm = 0; sm < gpu.config->sm.count; ++sm)
    l1_.emplace_back(gpu.config->l1, gpu.config->geometry(), gpu.occupancy.carveout_bytes);
}

void Survey::add(Wave& wave, WaveWalk& walk) {
  wave_ = &wave;
  warps_.assign(wave.blocks.size() * gpu_->launch->warps_per_block(), {});
  stretches_.resize(wave.blocks.size());
  walk.walk(wave, *this);
  if (meter_.requests() > 0) evidence_.crowds.push_back(meter_.take(evidence_.traits));
  end_blocks();
  evidence_.traits[Trait::kWaves] += 1;
}

WindowEvidence Survey::take() {
  total_.add(evidence_.traits);
  return std::exchange(evidence_, WindowEvidence{.run_times = std::vector<double>(run_times_.size())});
}

void Survey::on_run(const WaveWalk::Warp& warp, StreamReader::RunItem item) {
  counter_->count_run(item);
  evidence_.traits[Trait::kInstructions] += gpu_->launch->code.runs[item.run].count;
  evidence_.run_times[item.run] += run_times_[item.run];
  warps_[warp.number].work += run_times_[item.run];
}

void Survey::on_access(const WaveWalk::Warp& warp, uint32_t number, const stream::Access& access) {
  const SplitAccess split = counter_->split(number, access, warp.local_memory);
  counter_->count(split, access);
  const Instruction& instruction = *split.instruction;
  const AccessPattern& pattern = *split.pattern;
  double wavefronts = std::max(pattern.banks.wavefronts, split.tag_wavefronts);
  if (access.space == Space::kShared && gpu_->launch->cluster != Dim3{} &&
      access.address(std::countr_zero(access.lanes)) >> kRankShift != 0)
    wavefronts += pattern.lane_count * instruction.memory.bytes / gpu_->config->sm.cluster.bytes_per_cycle;
  evidence_.traits[Trait::kWavefronts] += wavefronts;
  evidence_.traits[Trait::kSectors] += pattern.sectors;
  warps_[warp.number].work += (wavefronts + pattern.sectors) * static_cast<double>(cycle_);

  const bool is_awaited =
      !instruction.outputs.empty() || request_kind(instruction.op) == Request::Kind::kRead;
  for (const LineAccess& part : split.parts()) {
    const Request request = counter_->request_of(split, part);
    if (request.kind == Request::Kind::kWrite && request.complete != request.sectors)
      lookup_bytes_[lookups_.size()] = split.bytes_of(part);
    l1_[warp.sm].preload(request.line);
    lookups_.push_back({request, &instruction, warp.sm, warp.number,
                        is_awaited ? 1.0F / static_cast<float>(split.parts().size()) : 0, rounds_});
  }
  if (lookups_.size() >= UntimedL2::kBatchRequests) flush();
}

void Survey::on_round() {
  flush();
  if (2 * meter_.requests() >= static_cast<double>(warps_.size()))
    evidence_.crowds.push_back(meter_.take(evidence_.traits));
}

void Survey::flush() {
  for (const Lookup& lookup : lookups_) l1_[lookup.sm].preload_way(lookup.request.line);
  for (uint32_t index = 0; index < lookups_.size(); ++index) {
    Lookup& lookup = lookups_[index];
    lookup.request.sectors = l1_[lookup.sm].access(lookup.request, *lookup.instruction).onward;
    wave_->reaches_l2.push_back(lookup.request.sectors != 0);
    if (lookup.request.sectors != 0) l2_.add(lookup.request, lookup.sm, lookup_bytes_[index]);
  }
  // In their order, for an L1 hit may wait for the fetch before it.
  auto next = lookups_.begin();
  const auto wait_for_l1_hits = [&] {
    for (; next != lookups_.end() && next->request.sectors == 0; ++next) wait(*next, l1_latency_, false);
  };
  l2_.flush(
      [&](const UntimedL2::Passage& passage) {
        meter_.add(passage, evidence_.traits);
        wait_for_l1_hits();
        wait(*next++, l2_latency_ + (passage.crossed.sectors != 0 ? bridge_latency_ : 0),
             passage.fetched != 0);
      },
      [&](const Writeback& victim) { meter_.add(victim, evidence_.traits); });
  wait_for_l1_hits();
  lookups_.clear();
}

/// A line that was fetched less than a round ago is still on its way, so a hit on it waits too.
void Survey::wait(const Lookup& lookup, double latency, bool from_dram) {
  if (lookup.share == 0) return;
  const uint64_t line = lookup.request.line;
  Fetch& fetch = recent_fetches_[(line + mix_bits(line >> kRecentFetchBits)) & low_bits(kRecentFetchBits)];
  if (from_dram) {
    fetch = {line, lookup.round};
    latency += dram_latency_;
  } else if (fetch.line == line) {
    latency = std::max(latency, (1 + fetch.round - lookup.round) * (l2_latency_ + dram_latency_));
  }
  warps_[lookup.warp].waits += lookup.share * latency;
}

void Survey::end_stretch(uint32_t warp) {
  WarpTimes& times = warps_[warp];
  std::vector<double>& stretches = stretches_[warp / gpu_->launch->warps_per_block()];
  if (times.barriers == stretches.size()) stretches.push_back(0);
  double& longest = stretches[times.barriers++];
  longest = std::max(longest, std::exchange(times.work, 0));
}

void Survey::end_blocks() {
  const uint32_t per_block = gpu_->launch->warps_per_block();
  for (uint32_t block = 0; block < stretches_.size(); ++block) {
    double waits = 0;
    for (uint32_t warp = block * per_block; warp < (block + 1) * per_block; ++warp) {
      end_stretch(warp);
      evidence_.traits[Trait::kWarpWaits] += warps_[warp].waits;
      waits = std::max(waits, warps_[warp].waits);
    }
    const double work = std::accumulate(stretches_[block].begin(), stretches_[block].end(), 0.0);
    stretches_[block].clear();
    evidence_.traits[Trait::kBlockWork] += work;
    evidence_.traits[Trait::kBlockWaits] += waits;
    evidence_.longest_work = std::max(evidence_.longest_work, work);
    // One miss among hits makes no straggler.
    evidence_.longest_waits = std::max({evidence_.longest_waits, waits, 2 * (l2_latency_ + dram_latency_)});
  }
}

}  // namespace memwarp
