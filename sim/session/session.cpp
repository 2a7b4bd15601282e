#include "sim/session/session.hpp"

#include <numeric>

#include "sim/engine/machine.hpp"
#include "sim/sampling/doubt.hpp"
#include "sim/sampling/sampler.hpp"
#include "sim/session/launch_overhead.hpp"
#include "traces/stream/read_ahead.hpp"

namespace memwarp {
namespace {

/// Sites are numbered as threads meet them, so they are put in an order of their own.
void put_sites_in_order(const SiteTable& table, const AccessCounter::Samples& samples, LaunchCounts& counts) {
  std::map<Site, uint32_t> numbers;
  for (uint32_t number = 0; number < table.size(); ++number) numbers[table.site(number)] = number;
  std::vector<Figures<Counter>> in_order;
  for (const auto& [site, number] : numbers) {
    counts.sites.push_back(site);
    in_order.push_back(counts.tally.site(number));
    counts.samples.push_back(samples[number]);
  }
  counts.tally.sites = std::move(in_order);
}

std::unique_ptr<GpuConfig> with_tensor_clock(const GpuConfig& config) {
  const double clock_mhz = config.sm.tensor.max_clock_mhz;
  if (clock_mhz == 0 || clock_mhz >= config.sm.clock_mhz) return nullptr;
  auto slower = std::make_unique<GpuConfig>(config);
  slower->sm.clock_mhz = clock_mhz;
  return slower;
}

}  // namespace

struct Session::Hardware {
  Hardware(const GpuConfig& config, const WhatIf& what_if) : machine(config, what_if) {}

  Machine machine;
  std::optional<L2Cache> l2;
  bool l2_is_approximate = false;  ///< Whether a sampled launch has had a part in its contents.
  uint32_t earlier_sites = 0;
  LaunchOverhead overhead;
};

Session::Session(GpuConfig config, const SessionOptions& options)
    : config_(std::make_unique<GpuConfig>(std::move(config))),
      tensor_config_(with_tensor_clock(*config_)),
      options_(options) {}
Session::Session(Session&& other) noexcept = default;
Session& Session::operator=(Session&& other) noexcept = default;
Session::~Session() = default;

const GpuConfig& Session::config_for(const LaunchInfo& launch) const {
  const auto multiplies = [](const Instruction& instruction) { return is_matrix_product(instruction.op); };
  return tensor_config_ && std::ranges::any_of(launch.code.instructions, multiplies) ? *tensor_config_
                                                                                     : *config_;
}

LaunchCounts Session::launch(const LaunchInfo& launch, BlockSource& blocks, const SamplingOptions& sampling,
                             bool repeats) {
  const GpuConfig& config = *config_;
  require_occupancy(config, launch);
  std::optional<ReadAhead> read_ahead;
  if (options_.threads > 1) read_ahead.emplace(blocks, launch.grid.count());

  std::vector<uint32_t> granted;
  for (const BufferContents& contents : launch.contents) {
    const BufferInfo& buffer = launch.buffers[contents.buffer];
    if (!config.compression.granted || !buffer.compressible) continue;
    if (!compressed_) compressed_ = std::make_unique<CompressedMemory>(config.compression, config.geometry());
    compressed_->begin_launch(buffer.address, contents.before, contents.after, repeats);
    granted.push_back(contents.buffer);
  }

  // A launch that fails leaves messages under way, so the hardware is kept only if it ends well.
  std::unique_ptr<Hardware> hardware =
      hardware_ ? std::move(hardware_) : std::make_unique<Hardware>(config, options_.what_if);
  const int tags_per_line = compressed_ && config.compression.in_l2 ? config.compression.l2_capacity_gain : 1;
  if (!hardware->l2 || (!options_.warm && hardware->l2->tags_per_line() != tags_per_line))
    hardware->l2.emplace(config.l2, config.geometry(), tags_per_line);
  if (!options_.warm) {
    hardware->l2->clear();
    hardware->machine.empty_l3();
    hardware->l2_is_approximate = false;
    hardware->overhead = {};
  }
  LaunchCounts counts = time(*hardware, launch, read_ahead ? *read_ahead : blocks, sampling);
  counts.overhead_ns = hardware->overhead.on_launch(config, launch.kernel, counts.tally);
  counts.duration_ns += counts.overhead_ns;
  if (hardware->l2_is_approximate)
    counts.duration_error_ns = std::max(counts.duration_error_ns, kChaos * counts.duration_ns);
  hardware->l2_is_approximate = hardware->l2_is_approximate || counts.skipped_blocks != 0;
  if (counts.tally.sum(Counter::kPrefetchedSectors) != 0) hardware->l2->forget_prefetches();
  hardware_ = std::move(hardware);

  if (compressed_) compressed_->end_launch();
  for (const uint32_t buffer : granted)
    counts.stored_shares[buffer] = compressed_->stored_share(launch.buffers[buffer].address);
  return counts;
}

// NOLINTNEXTLINE(misc-no-recursion): a retake is exact, and so has none of its own.
LaunchCounts Session::time(Hardware& hardware, const LaunchInfo& launch, BlockSource& blocks,
                           const SamplingOptions& sampling) {
  const GpuConfig& config = config_for(launch);
  Machine& machine = hardware.machine;
  L2Cache& l2 = *hardware.l2;
  LaunchCounts counts{.occupancy = require_occupancy(config, launch)};
  const Schedule schedule = make_schedule(launch.code, config);
  const L2Protocol protocol(config.l2, config.geometry(), launch.persisting, l2.capacity_lines());
  SiteTable sites(launch, config.geometry(), hardware.earlier_sites);
  const uint32_t block_slots = require_block_slots(config, launch, counts.occupancy);
  Sampler sampler({.config = &config,
                   .launch = &launch,
                   .schedule = &schedule,
                   .sites = &sites,
                   .l2 = &l2,
                   .protocol = &protocol,
                   .what_if = options_.what_if,
                   .is_compressed = compressed_ != nullptr,
                   .block_slots = block_slots,
                   .occupancy = counts.occupancy,
                   .observe = [&] { return machine.observe(); }},
                  blocks, sampling);
  ActivityLog log(counts.activity);
  const Time end = machine.run({{&launch, &schedule, counts.occupancy.carveout_bytes, block_slots},
                                {&l2, &protocol, compressed_.get()},
                                &sites,
                                &config},
                               sampler, options_.threads, options_.keeps_timeline ? &log : nullptr);
  if (std::optional<Sampler::Retake> retake = sampler.retake(end)) {
    l2 = std::move(retake->l2);
    return time(hardware, launch, *retake->blocks->open(), {.exact = true, .progress = sampling.progress});
  }
  hardware.earlier_sites += sites.size();

  const Extrapolation::Total skipped = sampler.skipped(end);
  counts.duration_ns = to_ns(end) + skipped.time / kTimePerNs;
  counts.duration_error_ns = skipped.time_error / kTimePerNs;
  counts.skipped_blocks = skipped.blocks;
  counts.dirty_bytes_left = (l2.dirty_sectors() + machine.dirty_l3_sectors()) * config.sector_bytes;
  counts.activity.total = machine.traffic();
  if (options_.keeps_timeline) log.finish(end);
  counts.tally = machine.observe().tally;
  counts.tally.add(skipped.tally);
  std::vector<const AccessCounter*> counters = machine.counters();
  if (const UntimedCounts* surveyed = sampler.counts()) {
    surveyed->add_to(counts.tally);
    counters.push_back(&surveyed->counter);
  }
  put_sites_in_order(sites, merge_samples(counters, sites.size()), counts);
  return counts;
}

}  // namespace memwarp
