#pragma once

#include <bit>

#include "hwmodels/counting/site_counts.hpp"
#include "hwmodels/l1/access_patterns.hpp"
#include "hwmodels/l1/tag_banks.hpp"
#include "traces/stream/stream_reader.hpp"

namespace memwarp {

/// What is kept for each instruction that accesses memory.
struct AccessMemo {
  Request blank;
  SiteCounts::Recent recent_site;
  const Instruction* instruction;
  uint32_t number;
};

/// A warp's access, split into lines.
struct SplitAccess {
  const Instruction* instruction;
  const AccessPattern* pattern;  ///< Valid until the next access is split.
  AccessMemo* memo;
  uint64_t first_line;  ///< What the pattern's lines count from.
  int tag_wavefronts;
  Space space;

  std::span<const LineAccess> parts() const { return pattern->coalesced.lines(); }
  const ByteMask& bytes_of(const LineAccess& part) const {
    return pattern->coalesced.bytes[&part - parts().data()];
  }
};

/// Splits accesses, and counts what follows from a block's trace alone: instructions, requests, sectors and
/// bank conflicts. The SMs that share one never run at the same time.
class AccessCounter {
 public:
  /// For each site, its first access and then ever rarer ones.
  using Samples = std::vector<std::vector<WarpAccess>>;

  AccessCounter(const GpuConfig& config, SiteCounts& counts);
  void begin_launch(const KernelCode& code);

  /// The access has lanes. The warp's own local memory starts at `local_memory`.
  [[gnu::always_inline]] SplitAccess split(uint32_t number, const stream::Access& access,
                                           uint64_t local_memory) {
    AccessMemo& memo = memos_[number];
    const Instruction& instruction = *memo.instruction;
    const AccessPattern& pattern = patterns_.find(access, instruction);
    const uint64_t origin = patterns_.origin(access) + (access.space == Space::kLocal ? local_memory : 0);
    const uint64_t first_line = static_cast<int64_t>(origin) >> line_shift_;
    return {&instruction,
            &pattern,
            &memo,
            first_line,
            tag_banks_.wavefronts(pattern.coalesced.lines(), first_line),
            access.space};
  }
  uint64_t line_of(const SplitAccess& access, const LineAccess& part) const {
    return (access.first_line + part.line) & line_mask_;
  }
  uint32_t site_of(const SplitAccess& access, uint64_t line) {
    return counts_->site_of(access.memo->number, access.space, line, access.memo->recent_site);
  }
  [[gnu::always_inline]] Request request_of(const SplitAccess& access, const LineAccess& part) {
    const uint64_t line = line_of(access, part);
    return line_request(access.memo->blank, line, part, site_of(access, line));
  }

  void count_run(StreamReader::RunItem item) {
    runs_[item.run][Execution::kWarps] += 1;
    runs_[item.run][Execution::kThreads] += std::popcount(item.lanes);
  }
  void count(const SplitAccess& split, const stream::Access& access);

  SiteCounts& counts() { return *counts_; }
  void add_runs_to(Tally& tally) const { tally.add(runs_); }
  const Samples& samples() const { return samples_; }

 private:
  void keep_sample(uint32_t site, const SplitAccess& split, const stream::Access& access);

  SiteCounts* counts_;
  int line_shift_;
  uint64_t line_mask_;  ///< Addresses wrap round.
  TagBanks tag_banks_;
  std::vector<AccessMemo> memos_;
  std::vector<Figures<Execution, int64_t>> runs_;
  Samples samples_;
  std::vector<int64_t> next_sampled_;  ///< For each site, the count of requests at which one is kept.
  AccessPatterns patterns_;
};

/// Makes one set of several counters' samples, each in turn giving the next of a site.
AccessCounter::Samples merge_samples(std::span<const AccessCounter* const> counters, size_t sites);

}  // namespace memwarp
