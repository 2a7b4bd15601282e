#include <fmt/format.h>
#include <algorithm>
#include <cstdint>
#include <vector>

#include "common/text.hpp"
#include "sim/advice/suspect.hpp"

namespace memwarp {

std::vector<Suspect> find_l2_thrashing(const Evidence& evidence) {
  uint64_t footprint = 0;
  double most_reread = kNotableShare * evidence.totals.all.dram_bytes();
  std::vector<Witness> accesses;
  for (uint32_t buffer = 0; buffer < evidence.launch.buffers.size(); ++buffer) {
    const auto totals = evidence.totals.by_buffer.find({Space::kGlobal, buffer});
    if (totals == evidence.totals.by_buffer.end()) continue;
    footprint += evidence.launch.buffers[buffer].bytes;
    const double reread = totals->second.sum(Counter::kDramReadBytes, OpClass::kLoad) -
                          static_cast<double>(evidence.launch.buffers[buffer].bytes);
    if (reread <= most_reread) continue;
    most_reread = reread;
    accesses.clear();
    std::ranges::copy_if(evidence.witnesses(Space::kGlobal), std::back_inserter(accesses),
                         [&](const Witness& witness) { return witness.site.buffer == buffer; });
  }
  if (accesses.empty()) return {};

  const Witness& worst = most(accesses, Counter::kDramReadBytes);
  Advice advice = evidence.at("l2_thrashing", worst);
  advice.text = fmt::format(
      "'{}' is read from DRAM {:.1f} times over, for L2's {} loses it between uses. Work in tiles that fit, "
      "or order the blocks so that those that share data run together.",
      advice.buffer, 1 + most_reread / static_cast<double>(evidence.launch.buffers[worst.site.buffer].bytes),
      format_exact_bytes(evidence.config.l2.size));
  const auto remove = [footprint](Remedy& remedy) {
    constexpr uint64_t kLargestL2Bytes = uint64_t{1} << 31;
    L2Config& l2 = remedy.config.l2;
    l2.size = std::max(l2.size, std::min(footprint * l2.partitions * 5 / 4, kLargestL2Bytes));
  };
  return {{.advice = advice, .remove = remove, .spares_dram = true, .needs_all_blocks = true}};
}

}  // namespace memwarp
