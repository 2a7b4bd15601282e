#include "sim/sampling/launch_survey.hpp"

#include "sim/sampling/survey.hpp"
#include "sim/session/residency.hpp"

namespace memwarp {

LaunchSurvey survey_launch(const GpuConfig& config, const LaunchInfo& launch, BlockSource& blocks,
                           const std::function<void(double)>& progress) {
  LaunchSurvey found{{.occupancy = require_occupancy(config, launch)}};
  const Schedule schedule = make_schedule(launch.code, config);
  L2Cache empty(config.l2, config.geometry());
  const L2Protocol protocol(config.l2, config.geometry(), launch.persisting, empty.capacity_lines());
  SiteTable sites(launch, config.geometry());
  const TimedGpu gpu{.config = &config,
                     .launch = &launch,
                     .schedule = &schedule,
                     .sites = &sites,
                     .l2 = &empty,
                     .protocol = &protocol,
                     .block_slots = require_block_slots(config, launch, found.counts.occupancy),
                     .occupancy = found.counts.occupancy};
  UntimedCounts counts(gpu);
  Survey survey(gpu, counts.counter);
  WaveWalk walk(gpu);
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): results must repeat.

  struct Part {
    double work = 0;
    double blocks = 0;
  };
  std::array<Part, 8> parts;
  const uint64_t total = launch.grid.count();
  for (uint64_t block = 0; block < total;) {
    Wave wave = deal_wave(std::min<uint64_t>(gpu.block_slots, total - block), block == 0, random,
                          [&] { return blocks.next(); });
    survey.add(wave, walk);
    for (const double work : wave.block_work) {
      Part& part = parts[block++ * parts.size() / total];
      part = {part.work + work, part.blocks + 1};
    }
    if (progress) progress(static_cast<double>(block) / static_cast<double>(total));
  }
  found.evidence = survey.take();
  const double mean_work =
      std::max(found.evidence.traits[Trait::kBlockWork] / static_cast<double>(total), 1.0);
  for (const Part& part : parts) {
    if (part.blocks != 0)
      found.drift = std::max(found.drift, std::abs(part.work / part.blocks / mean_work - 1));
  }

  counts.add_to(found.counts.tally);
  survey.cache_counts().add_to(found.counts.tally);
  found.counts.dirty_bytes_left = survey.l2().dirty_sectors() * config.sector_bytes;
  found.counts.activity.total = survey.traffic();
  found.counts.put_sites_in_order(sites,
                                  merge_samples(std::array{&std::as_const(counts.counter)}, sites.size()));
  return found;
}

}  // namespace memwarp
