#include <fmt/format.h>
#include <vector>

#include "common/text.hpp"
#include "sim/advice/suspect.hpp"

namespace memwarp {

std::vector<Suspect> find_partial_writes(const Evidence& evidence) {
  const double bytes = evidence.totals.all.sum(Counter::kPartialFillBytes);
  const std::vector<Witness> witnesses = evidence.witnesses(Space::kGlobal);
  if (witnesses.empty() || bytes <= kNotableShare / 2 * evidence.totals.all.dram_bytes()) return {};
  Advice advice = evidence.at("partial_write", most(witnesses, Counter::kPartialFillBytes));
  advice.text = fmt::format(
      "Stores to '{}' fill only part of their sectors, so {} is read from {} to complete them. Write all "
      "{} bytes of a sector together.",
      advice.buffer, format_bytes(bytes), evidence.config.l3.size == 0 ? "DRAM" : "L3 or DRAM",
      evidence.config.sector_bytes);
  return {{.advice = advice,
           .remove = [](Remedy& remedy) { remedy.what_if.whole_sector_writes = true; },
           .spares_dram = true}};
}

}  // namespace memwarp
