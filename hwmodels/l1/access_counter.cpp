#include "hwmodels/l1/access_counter.hpp"

namespace memwarp {
namespace {

/// These fall on different warps and iterations, whatever powers of two the kernel's sizes are.
constexpr std::array<int64_t, 9> kSampledRequests{1, 2, 5, 14, 41, 122, 1094, 9842, 88574};

}  // namespace

AccessCounter::AccessCounter(const GpuConfig& config, SiteCounts& counts)
    : counts_(&counts),
      line_shift_(config.geometry().line_shift()),
      line_mask_(~uint64_t{0} >> line_shift_),
      tag_banks_(config.l1.tags_per_cycle),
      patterns_(config) {}

void AccessCounter::begin_launch(const KernelCode& code) {
  memos_.clear();
  for (const Instruction& instruction : code.instructions)
    memos_.push_back({blank_request(instruction), {}, &instruction, static_cast<uint32_t>(memos_.size())});
  runs_.assign(code.runs.size(), {});
  samples_.clear();
  next_sampled_.clear();
}

void AccessCounter::count(const SplitAccess& split, const stream::Access& access) {
  const Instruction& instruction = *split.instruction;
  const AccessPattern& pattern = *split.pattern;
  const std::span<const LineAccess> parts = split.parts();

  // A request that spans buffers counts towards its first lane's.
  const uint32_t site = site_of(split, parts.empty() ? 0 : line_of(split, parts.front()));
  Counts& first = (*counts_)[site];
  if (++first[Counter::kRequests] >= (site < next_sampled_.size() ? next_sampled_[site] : 0)) [[unlikely]]
    keep_sample(site, split, access);
  first[Counter::kTagWavefronts] += split.tag_wavefronts;
  if (!instruction.memory.asynchronous && !is_bulk(instruction.op)) {
    first[Counter::kWavefronts] += pattern.banks.wavefronts;
    first[Counter::kBankConflicts] += pattern.banks.conflicts;
  }
  const SiteTable::Extent& extent = split.memo->recent_site.extent;
  if (parts.size() <= 1 || (extent.holds(split.first_line + pattern.lowest_line) &&
                            extent.holds(split.first_line + pattern.highest_line))) {
    first[Counter::kSectors] += pattern.sectors;
    first[Counter::kLogicalBytes] += int64_t{pattern.lane_count} * instruction.memory.bytes;
    return;
  }
  for (const LineAccess& part : parts) {
    Counts& counts = (*counts_)[site_of(split, line_of(split, part))];
    counts[Counter::kSectors] += count_sectors(part.sectors);
    counts[Counter::kLogicalBytes] += int64_t{part.lanes} * instruction.memory.bytes;
  }
}

[[gnu::noinline]] void AccessCounter::keep_sample(uint32_t site, const SplitAccess& split,
                                                  const stream::Access& access) {
  if (site >= samples_.size()) {
    samples_.resize(site + 1);
    next_sampled_.resize(site + 1);
  }
  WarpAccess& sample = samples_[site].emplace_back(WarpAccess{access.lanes, split.instruction->memory.bytes});
  sample.same_word = same_word_rule(split.instruction->op, access.space);
  for_each_bit(access.lanes, [&](int lane) { sample.address[lane] = access.address(lane); });
  const size_t taken = samples_[site].size();
  next_sampled_[site] =
      taken < kSampledRequests.size() ? kSampledRequests[taken] : std::numeric_limits<int64_t>::max();
}

AccessCounter::Samples merge_samples(std::span<const AccessCounter* const> counters, size_t sites) {
  AccessCounter::Samples merged(sites);
  std::vector<const WarpAccess*> offered;
  for (size_t site = 0; site < sites; ++site) {
    for (size_t rank = 0; merged[site].size() == rank; ++rank) {
      offered.clear();
      for (const AccessCounter* counter : counters) {
        const AccessCounter::Samples& own = counter->samples();
        if (site < own.size() && rank < own[site].size()) offered.push_back(&own[site][rank]);
      }
      if (!offered.empty()) merged[site].push_back(*offered[rank % offered.size()]);
    }
  }
  return merged;
}

}  // namespace memwarp
