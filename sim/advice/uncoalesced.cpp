#include <fmt/format.h>
#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "common/text.hpp"
#include "sim/advice/suspect.hpp"
#include "sim/analysis/detail.hpp"
#include "sim/analysis/warp_view.hpp"

namespace memwarp {
namespace {

/// Accesses that one change of layout would mend: they have one stride, and share a buffer or a line with
/// each other.
struct Group {
  int64_t stride = 0;  ///< Zero if the lanes have none.
  std::vector<Witness> members;
  std::map<SourceLine, double> excess_sectors;
};

/// Sectors taken for each that is needed.
double waste(const Witness& witness, const GpuConfig& config) {
  double taken = 0;
  double needed = 0;
  for (const WarpAccess& sample : witness.samples) {
    const WarpCost cost = cost_of(sample, Space::kGlobal, config);
    taken += cost.sectors;
    needed += cost.fewest_sectors;
  }
  return taken / needed;
}

std::vector<Group> find_groups(const Evidence& evidence) {
  constexpr double kLeastWaste = 1.45;
  std::vector<Group> groups;
  for (const Witness& witness : evidence.witnesses(Space::kGlobal)) {
    const double factor = waste(witness, evidence.config);
    int64_t stride = lane_stride(witness.samples);
    const bool is_contiguous = stride == witness.instruction.memory.bytes;
    // Contiguous lanes that take up to twice their sectors are only misaligned.
    if (factor < kLeastWaste || (is_contiguous && factor <= 2)) continue;
    if (is_contiguous) stride = 0;
    const auto is_related = [&](const Witness& other) {
      return other.site.buffer == witness.site.buffer ||
             other.instruction.source == witness.instruction.source;
    };
    auto group = std::ranges::find_if(groups, [&](const Group& one) {
      return one.stride == stride && std::ranges::any_of(one.members, is_related);
    });
    Group& own = group == groups.end() ? groups.emplace_back(Group{stride}) : *group;
    own.members.push_back(witness);
    own.excess_sectors[witness.instruction.source] += witness.counts[Counter::kSectors] * (1 - 1 / factor);
  }
  return groups;
}

/// Transposes each 32 rows of `stride` bytes. No two addresses meet, so the footprint and the reuse stay as
/// they are.
Remedy::Rewrite transposed(uint64_t origin, uint64_t stride, uint64_t element) {
  return [=](Space space, WarpAccess& access) {
    for_each_bit(space == Space::kGlobal ? access.lanes : 0, [&](int lane) {
      const uint64_t row = (access.address[lane] - origin) / stride;
      const uint64_t column = (access.address[lane] - origin) % stride;
      access.address[lane] = origin + (row - row % kWarpSize) * stride +
                             (column - column % element) * kWarpSize + row % kWarpSize * element +
                             column % element;
    });
  };
}

/// Puts the lanes side by side where the first one is.
void pack(Space space, WarpAccess& access) {
  if (space != Space::kGlobal) return;
  uint64_t next =
      access.address[std::countr_zero(access.lanes)] & -static_cast<uint64_t>(kWarpSize * access.bytes);
  for_each_bit(access.lanes,
               [&](int lane) { access.address[lane] = std::exchange(next, next + access.bytes); });
}

void coalesce_group(const Group& group, Remedy& remedy) {
  uint64_t element = 1;
  for (const Witness& member : group.members)
    element = std::max<uint64_t>(element, member.instruction.memory.bytes);
  for (const Witness& member : group.members) {
    const uint64_t origin =
        member.site.buffer == Site::kNone ? 0 : remedy.launch.buffers[member.site.buffer].address & -element;
    remedy.rewrites[member.site.instruction] =
        group.stride == 0 ? pack : transposed(origin, group.stride, element);
  }
}

std::string describe(const Witness& worst, const std::string& buffer, int64_t stride,
                     const GpuConfig& config) {
  const double sectors = worst.counts[Counter::kSectors] / worst.counts[Counter::kRequests];
  const std::string cost =
      fmt::format("Each {} of '{}' takes {:.1f} sectors where {:.1f} would do",
                  operation_name(worst.instruction.op), buffer, sectors, sectors / waste(worst, config));
  if (stride == 0)
    return cost +
           ", for its lanes are scattered. Order the data or the work so that neighbouring lanes take "
           "neighbouring elements.";
  return fmt::format(
      "{}, for its lanes are {} bytes apart. {}", cost, with_commas(stride),
      stride <= config.line_bytes
          ? "Keep each field in an array of its own, or let a lane take all of its bytes in one access."
          : "Let threadIdx.x run along the rows, or transpose through a tile in shared memory.");
}

}  // namespace

std::vector<Suspect> find_uncoalesced(const Evidence& evidence) {
  std::vector<Suspect> suspects;
  for (const Group& group : find_groups(evidence)) {
    double excess = 0;
    for (const auto& [line, sectors] : group.excess_sectors) excess += sectors;
    const double share = excess / evidence.totals.all.sum(Counter::kSectors);
    if (share < kNotableShare) continue;

    const SourceLine line = std::ranges::max_element(group.excess_sectors, {}, [](const auto& entry) {
                              return entry.second;
                            })->first;
    std::vector<Witness> on_line;
    Figures<Counter> counts;
    for (const Witness& member : group.members) {
      counts.add(member.counts);
      if (member.instruction.source == line) on_line.push_back(member);
    }
    const Witness& worst = most(on_line, Counter::kSectors);
    Advice advice = evidence.at("uncoalesced", worst);
    advice.text = describe(worst, advice.buffer, group.stride, evidence.config);
    suspects.push_back({advice, [group](Remedy& remedy) { coalesce_group(group, remedy); },
                        share >= kGlaringShare,
                        counts[Counter::kDramReadBytes] + counts[Counter::kDramWriteBytes] >
                            (1 + kNotableShare) * counts[Counter::kLogicalBytes]});
  }
  return suspects;
}

}  // namespace memwarp
