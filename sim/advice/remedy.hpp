#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "hwmodels/config/gpu_config.hpp"
#include "hwmodels/l1/warp_access.hpp"
#include "hwmodels/what_if.hpp"
#include "traces/stream/recorded_launch.hpp"

namespace memwarp {

/// A launch and a GPU as they would be without some fault.
struct Remedy {
  using Rewrite = std::function<void(Space, WarpAccess&)>;

  GpuConfig config;
  /// A grid that has grown is filled with copies of the first blocks, which work on data of their own.
  LaunchInfo launch;
  WhatIf what_if;
  std::map<uint32_t, Rewrite> rewrites;  ///< By instruction.
  bool removes_accesses = false;

  /// The instruction's result is then in a register, at no cost.
  void remove_access(uint32_t instruction);
  RecordedLaunch apply_to(const RecordedLaunch& original) const;
};

}  // namespace memwarp
