#pragma once

#include <array>
#include <cstdint>

#include "common/bits.hpp"

namespace memwarp {

/// What becomes of lanes that name the same word.
enum class SameWord : uint8_t {
  kShared,      ///< Of a load: the word moves once for all of them.
  kMerged,      ///< Of a store: each lane's data moves, but the bank is written once.
  kSerialised,  ///< Of an atomic.
};

/// One memory instruction of one warp. Each address is a multiple of `bytes`.
struct WarpAccess {
  LaneMask lanes = 0;
  int bytes = 0;  ///< Per lane: 1, 2, 4, 8 or 16.
  std::array<uint64_t, kWarpSize> address{};
  SameWord same_word = SameWord::kShared;
};

}  // namespace memwarp
