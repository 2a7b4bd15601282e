#include "hwmodels/sm/occupancy.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "common/bits.hpp"

namespace memwarp {
namespace {

constexpr int kRegisterGranule = 256;
constexpr uint64_t kSharedGranuleBytes = 128;
constexpr int kLargestBlock = 1024;
constexpr int kUnlimited = std::numeric_limits<int>::max();

/// The smallest carve-out that holds `bytes`, or the largest there is.
uint64_t carveout_for(const SmConfig& sm, uint64_t bytes) {
  for (const uint64_t kib : {0, 8, 16, 32, 64, 100, 132, 164, 196, 228}) {
    if (kib * 1024 >= std::max(bytes, sm.smallest_carveout)) return std::min(kib * 1024, sm.shared_size);
  }
  return sm.shared_size;
}

/// Each scheduler has its own share of the register file, and a warp cannot straddle two.
int blocks_by_registers(const SmConfig& sm, int registers_per_thread, int warps_per_block) {
  if (registers_per_thread == 0) return kUnlimited;
  const int per_warp = round_up(registers_per_thread * kWarpSize, kRegisterGranule);
  return sm.registers / sm.schedulers / per_warp * sm.schedulers / warps_per_block;
}

/// With no preference the driver leaves room for the blocks of another kernel too, as long as L1 keeps half.
uint64_t default_carveout(const SmConfig& sm, const BlockDemand& block, uint64_t shared_per_block,
                          int blocks) {
  const int warps_per_block = ceil_div(block.threads, kWarpSize);
  const int spare_blocks = block.shared_bytes == 0 ? 4 * (sm.max_warps / warps_per_block)
                           : blocks == 1 || block.threads == kLargestBlock ? blocks
                                                                           : 2 * blocks;
  const uint64_t spare_bytes =
      std::min(std::min(spare_blocks, sm.max_blocks) * shared_per_block, sm.shared_size / 2);
  return carveout_for(sm, std::max(blocks * shared_per_block, spare_bytes));
}

}  // namespace

Occupancy compute_occupancy(const SmConfig& sm, const BlockDemand& block) {
  const int warps_per_block = ceil_div(block.threads, kWarpSize);
  const uint64_t shared_per_block = round_up(block.shared_bytes + sm.shared_reserved, kSharedGranuleBytes);
  // A preference is only a hint: the carve-out grows until one block fits.
  const uint64_t preferred_bytes = sm.shared_size * block.carveout_percent.value_or(100) / 100;
  const uint64_t carveout_bytes = carveout_for(sm, std::max(preferred_bytes, shared_per_block));

  const std::array<std::pair<int, std::string_view>, 4> limits{{
      {sm.max_warps / warps_per_block, "warps"},
      {sm.max_blocks, "blocks"},
      {blocks_by_registers(sm, block.registers_per_thread, warps_per_block), "registers"},
      {shared_per_block == 0 ? kUnlimited : static_cast<int>(carveout_bytes / shared_per_block),
       "shared memory"},
  }};
  const auto [blocks, limiter] =
      *std::ranges::min_element(limits, {}, [](const auto& limit) { return limit.first; });
  return {.blocks = blocks,
          .warps = blocks * warps_per_block,
          .limiter = limiter,
          .carveout_bytes = block.carveout_percent ? carveout_bytes
                                                   : default_carveout(sm, block, shared_per_block, blocks)};
}

}  // namespace memwarp
