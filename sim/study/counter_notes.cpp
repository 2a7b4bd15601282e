#include "sim/study/counter_notes.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "sim/study/run_result.hpp"

namespace memwarp {
namespace {

struct InflatedCounter {
  std::string_view prefix;
  std::string_view reason;
};

constexpr std::string_view kOwnL2Traffic =
    "A GPU's L2 also serves code, constants and the launch itself: some 40,000 sectors for an empty kernel "
    "on "
    "an H100. lts__t_sectors_srcunit_tex_op_read.sum and its twin for writes count only the kernel's "
    "accesses.";

constexpr std::array kInflatedCounters = std::to_array<InflatedCounter>({
    {"l1tex__data_bank_conflicts",
     "Memwarp counts the conflicts that the addresses cause. A GPU's raw counter also counts the cycles that "
     "an "
     "access loses in arbitration, to fills and other users of L1's banks, and no layout removes those. The "
     "profiler's source page has the conflicts from addresses alone, as excessive wavefronts."},
    {"l1tex__data_pipe_lsu_wavefronts",
     "A GPU also counts a wavefront that is repeated because it lost the arbitration for L1's banks."},
    {"lts__t_sectors.sum", kOwnL2Traffic},
    {"lts__t_sectors_srcunit_ltcfabric", kOwnL2Traffic},
    {"lts__t_sector_hit_rate", kOwnL2Traffic},
    {"lts__throughput", kOwnL2Traffic},
    {"dram__bytes_read",
     "A GPU also reads the kernel's code and constants from DRAM, which adds some kilobytes."},
});

}  // namespace

std::map<std::string, std::string> counter_notes(const LaunchResult& launch) {
  std::map<std::string, std::string> notes;
  for (const auto& measured : launch.measured) {
    const auto* inflated = std::ranges::find_if(kInflatedCounters, [&](const InflatedCounter& one) {
      return measured.first.starts_with(one.prefix);
    });
    if (inflated != kInflatedCounters.end() &&
        measured.second > (1 + kNoiseShare) * launch.metric(measured.first))
      notes.emplace(measured.first, inflated->reason);
  }
  return notes;
}

}  // namespace memwarp
