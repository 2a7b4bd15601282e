#include <fmt/format.h>
#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "common/text.hpp"
#include "hwmodels/l1/banks.hpp"
#include "sim/advice/suspect.hpp"
#include "sim/analysis/detail.hpp"

namespace memwarp {
namespace {

/// Another layout of one shared variable.
struct Layout {
  uint64_t origin = 0;
  uint64_t row_bytes = 0;
  uint64_t pad_bytes = 0;      ///< After each row.
  uint64_t swizzle_bytes = 0;  ///< The size of the pieces that are swizzled, or zero.
  uint64_t swizzled_rows = 1;
  double conflicts = HUGE_VAL;

  void apply(WarpAccess& access) const {
    for (uint64_t& address : access.address) {
      const uint64_t row = (address - origin) / row_bytes;
      address = origin + ((address - origin) ^ (row % swizzled_rows * swizzle_bytes)) + row * pad_bytes;
    }
  }
};

class Search {
 public:
  Search(const std::vector<Witness>& witnesses, uint64_t origin, BankLayout banks)
      : witnesses_(&witnesses), banks_(banks) {
    uint64_t width = banks.bytes;
    for (const Witness& witness : witnesses)
      width = std::max<uint64_t>(width, witness.instruction.memory.bytes);
    const uint64_t all_banks = banks.row_bytes();
    stride = static_cast<uint64_t>(lane_stride(most(witnesses, Counter::kBankConflicts).samples));
    as_is = conflicts_with({origin, all_banks});
    // A row is most likely what lies between two lanes. Lanes that are closer are served by a gap after each
    // round of the banks.
    for (const uint64_t row : {stride, all_banks, 2 * all_banks, 4 * all_banks}) {
      if (row < all_banks / 2 || row % width != 0) continue;
      for (uint64_t pad = width; pad <= all_banks / 2; pad += width) consider({origin, row, pad}, padded);
      if (const uint64_t pieces = std::min(row & -row, std::bit_floor(all_banks)) / width; pieces > 1)
        consider({origin, row, 0, width, pieces}, swizzled);
    }
  }

  uint64_t stride = 0;  ///< In bytes, between two lanes of the worst access.
  double as_is = 0;
  Layout padded;
  Layout swizzled;

 private:
  double conflicts_with(const Layout& layout) const {
    double conflicts = 0;
    for (const Witness& witness : *witnesses_) {
      for (WarpAccess sample : witness.samples) {
        layout.apply(sample);
        conflicts += bank_cost(sample, banks_).conflicts * witness.counts[Counter::kRequests] /
                     static_cast<double>(witness.samples.size());
      }
    }
    return conflicts;
  }

  void consider(Layout layout, Layout& best) const {
    if (best.conflicts == 0) return;
    layout.conflicts = conflicts_with(layout);
    if (layout.conflicts < best.conflicts) best = layout;
  }

  const std::vector<Witness>* witnesses_;
  BankLayout banks_;
};

/// The compiler merges accesses, so a wide one may be several of the array's elements.
std::string describe_padding(const Layout& pad, uint64_t stride, uint64_t element_bytes) {
  if (pad.row_bytes != stride)
    return fmt::format("leave a gap of {} bytes after every {}", pad.pad_bytes, pad.row_bytes);
  return fmt::format("pad each row of {} bytes by {} ({} elements{} in place of {})", pad.row_bytes,
                     pad.pad_bytes, (pad.row_bytes + pad.pad_bytes) / element_bytes,
                     element_bytes > sizeof(float) ? fmt::format(" of {} bytes", element_bytes) : "",
                     pad.row_bytes / element_bytes);
}

std::string describe_cures(const Search& search, uint64_t element_bytes) {
  const double least = std::min(search.padded.conflicts, search.swizzled.conflicts);
  if (least > search.as_is / 2)
    return "No padding or swizzle removes that; the gain is for lanes that all had banks of their own.";
  std::vector<std::string> cures;
  if (const Layout& pad = search.padded; pad.conflicts == least)
    cures.push_back(describe_padding(pad, search.stride, element_bytes));
  if (const Layout& swizzle = search.swizzled; swizzle.conflicts == least)
    cures.push_back(fmt::format("swizzle the {}-byte columns of each {}-byte row with column ^ (row % {})",
                                swizzle.swizzle_bytes, swizzle.row_bytes, swizzle.swizzled_rows));
  return fmt::format("To remove {}, {}.",
                     least == 0 ? "the conflicts"
                                : fmt::format("{:.0f}% of the conflicts", 100 * (1 - least / search.as_is)),
                     join(cures, ", or "));
}

void remove_conflicts(const std::vector<Witness>& witnesses, const Search& search, uint64_t variable_bytes,
                      Remedy& remedy) {
  Layout layout = search.padded.conflicts <= search.swizzled.conflicts ? search.padded : search.swizzled;
  const bool has_cure = layout.conflicts <= search.as_is / 2;
  if (has_cure) {
    LaunchInfo padded = remedy.launch;
    padded.static_shared_bytes += variable_bytes / layout.row_bytes * layout.pad_bytes;
    const int blocks = resident_blocks(remedy.config, padded);
    if (blocks < resident_blocks(remedy.config, remedy.launch) &&
        search.swizzled.conflicts == layout.conflicts) {
      layout = search.swizzled;
    } else if (blocks > 0) {
      remedy.launch = padded;
    }
  }
  for (const Witness& witness : witnesses) {
    remedy.rewrites[witness.site.instruction] = [layout, has_cure](Space space, WarpAccess& access) {
      if (space != Space::kShared) return;
      if (has_cure) return layout.apply(access);
      for (int lane = 0; lane < kWarpSize; ++lane) access.address[lane] = uint64_t{1} * lane * access.bytes;
    };
  }
}

}  // namespace

std::vector<Suspect> find_bank_conflicts(const Evidence& evidence) {
  std::map<uint64_t, std::vector<Witness>> by_variable;
  for (const Witness& witness : evidence.witnesses(Space::kShared)) {
    const BufferInfo* variable = shared_variable_of(evidence.launch, witness.samples.front());
    by_variable[variable != nullptr ? variable->address : 0].push_back(witness);
  }
  std::vector<Suspect> suspects;
  for (const auto& [origin, members] : by_variable) {
    double conflicts = 0;
    uint64_t narrowest_bytes = UINT64_MAX;
    for (const Witness& member : members) {
      conflicts += member.counts[Counter::kBankConflicts];
      narrowest_bytes = std::min<uint64_t>(narrowest_bytes, member.instruction.memory.bytes);
    }
    const double share = conflicts / evidence.totals.all.sum(Counter::kWavefronts);
    if (share < kNotableShare) continue;
    const Witness& worst = most(members, Counter::kBankConflicts);
    const BufferInfo* variable = shared_variable_of(evidence.launch, worst.samples.front());
    const Search search(members, origin, evidence.config.sm.banks());
    const double requests = worst.counts[Counter::kRequests];
    Advice advice = evidence.at("bank_conflict", worst);
    advice.text =
        fmt::format("Each access to '{}' takes {:.1f} wavefronts where {:.1f} would do. {}", advice.buffer,
                    worst.counts[Counter::kWavefronts] / requests,
                    (worst.counts[Counter::kWavefronts] - worst.counts[Counter::kBankConflicts]) / requests,
                    describe_cures(search, narrowest_bytes));
    suspects.push_back({advice,
                        [witnesses = members, search, bytes = variable != nullptr ? variable->bytes : 0](
                            Remedy& remedy) { remove_conflicts(witnesses, search, bytes, remedy); },
                        share >= kGlaringShare});
  }
  return suspects;
}

}  // namespace memwarp
