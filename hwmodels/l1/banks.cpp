#include "hwmodels/l1/banks.hpp"

#include <algorithm>
#include <utility>

#include "hwmodels/l1/equal_lanes.hpp"

namespace memwarp {
namespace {

/// Whether every active lane names the same address as the lane `distance` (1 or 2) beside it.
bool lanes_pair_up(const WarpAccess& access, int distance) {
  bool paired = true;
  for_each_bit(access.lanes, [&](int lane) {
    const int partner = lane ^ distance;
    if (((access.lanes >> partner) & 1) != 0 && access.address[partner] != access.address[lane])
      paired = false;
  });
  return paired;
}

/// A wavefront moves a word for each lane, so with 4-byte words 8-byte accesses go a half warp at a time and
/// 16-byte accesses a quarter. Twice as many lanes fit when neighbours load the same data.
int lanes_per_phase(const WarpAccess& access, int word_bytes) {
  if (access.bytes <= word_bytes) return kWarpSize;
  const int lanes = kWarpSize * word_bytes / access.bytes;
  return access.same_word == SameWord::kShared && (lanes_pair_up(access, 1) || lanes_pair_up(access, 2))
             ? 2 * lanes
             : lanes;
}

/// The most words that `lanes` need from any one bank.
int deepest_bank(const WarpAccess& access, LaneMask lanes, BankLayout layout) {
  const int banks = layout.count;
  const int word_shift = std::countr_zero(static_cast<unsigned>(layout.bytes));
  std::array<uint8_t, kMaxBanks> depth{};
  const auto first_lanes = first_equal_lanes(access, lanes, word_shift);
  int deepest = 0;
  for_each_bit(lanes, [&](int lane) {
    const uint64_t first_word = access.address[lane] >> word_shift;
    auto bank = static_cast<int>((banks & (banks - 1)) == 0 ? first_word & (banks - 1) : first_word % banks);
    const int turns =
        access.same_word == SameWord::kSerialised || std::cmp_equal(first_lanes[lane], lane) ? 1 : 0;
    for (int byte = 0; byte < access.bytes; byte += layout.bytes) {
      deepest = std::max<int>(deepest, depth[bank] += turns);
      bank = bank + 1 == banks ? 0 : bank + 1;
    }
  });
  return deepest;
}

}  // namespace

BankCost bank_cost(const WarpAccess& access, BankLayout banks) {
  const int phase_lanes = lanes_per_phase(access, banks.bytes);
  BankCost cost;
  for (int first = 0; first < kWarpSize; first += phase_lanes) {
    const auto lanes = static_cast<LaneMask>(access.lanes & (low_bits(phase_lanes) << first));
    if (lanes == 0) continue;
    const int wavefronts = deepest_bank(access, lanes, banks);
    cost.wavefronts += wavefronts;
    cost.conflicts += wavefronts - 1;
  }
  return cost;
}

}  // namespace memwarp
