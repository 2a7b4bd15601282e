#include <fmt/format.h>
#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/advice/suspect.hpp"

namespace memwarp {
namespace {

constexpr int kMaxRegisters = 255;

void keep_in_registers(Remedy& remedy, const std::vector<Witness>& witnesses) {
  LaunchInfo& launch = remedy.launch;
  for (const Witness& witness : witnesses) {
    if (witness.instruction.memory.space == Space::kLocal) remedy.remove_access(witness.site.instruction);
  }
  const int before = launch.registers_per_thread;
  launch.registers_per_thread = std::min<int>(before + launch.local_bytes / sizeof(uint32_t), kMaxRegisters);
  while (launch.registers_per_thread > before && resident_blocks(remedy.config, launch) == 0)
    --launch.registers_per_thread;
}

}  // namespace

std::vector<Suspect> find_spills(const Evidence& evidence) {
  const std::vector<Witness> witnesses = evidence.witnesses(Space::kLocal);
  const double share = evidence.totals.all.sum(Counter::kSectors, {}, Space::kLocal) /
                       std::max(evidence.totals.all.sum(Counter::kSectors), 1.0);
  if (share < kNotableShare) return {};
  const auto busiest = std::ranges::max_element(evidence.totals.by_line, {}, [](const auto& line) {
    return line.second.sum(Counter::kSectors, {}, Space::kLocal);
  });
  const LaunchInfo& launch = evidence.launch;
  Advice advice = evidence.at(launch.spill_bytes != 0 ? "spill" : "local_memory", busiest->first);
  advice.buffer = "local memory";
  advice.text =
      launch.spill_bytes != 0
          ? fmt::format(
                "With {} registers a thread the kernel spills, which makes {:.0f}% of L1's sectors. {} fewer "
                "values live here.",
                launch.registers_per_thread, 100 * share,
                launch.registers_per_thread < kMaxRegisters
                    ? "Allow it more (__launch_bounds__, --max-registers), or keep"
                    : "No thread can have more, so keep")
          : fmt::format(
                "{} bytes a thread lie in local memory, which makes {:.0f}% of L1's sectors. An array stays "
                "in registers only if every index into it is a constant once the loops are unrolled.",
                launch.local_bytes, 100 * share);
  return {{advice, [witnesses](Remedy& remedy) { keep_in_registers(remedy, witnesses); },
           share >= kGlaringShare, evidence.totals.all.sum(Counter::kDramWriteBytes, {}, Space::kLocal) > 0}};
}

}  // namespace memwarp
