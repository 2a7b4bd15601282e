#pragma once

#include "hwmodels/geometry.hpp"
#include "hwmodels/l1/warp_access.hpp"

namespace memwarp {

constexpr int kMaxBanks = 256;

struct BankCost {
  int wavefronts = 0;
  int conflicts = 0;  ///< Wavefronts beyond those that the access's width alone needs.
};

/// The cost of an access to the banked data array that shared memory and L1 have in common.
BankCost bank_cost(const WarpAccess& access, BankLayout banks);

}  // namespace memwarp
