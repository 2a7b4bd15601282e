#pragma once

#include <functional>

#include "hwmodels/time.hpp"

namespace memwarp {

struct SamplingOptions {
  bool exact = false;
  /// Called now and then with the share of the blocks that is done.
  std::function<void(double)> progress;
  /// Called for each timed block, with the time at which a block slot was ready for it.
  std::function<void(Time)> on_dispatch;
};

}  // namespace memwarp
