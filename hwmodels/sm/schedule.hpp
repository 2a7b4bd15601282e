#pragma once

#include "hwmodels/config/gpu_config.hpp"
#include "hwmodels/counting/tally.hpp"
#include "hwmodels/sm/scheduler.hpp"
#include "traces/launch_info.hpp"

namespace memwarp {

/// Bit i stands for scoreboard slot i. A slot tracks the result of an instruction whose latency varies.
using SlotMask = uint64_t;

/// In a kernel that has asynchronous copies, their groups take the first slots in turn.
constexpr uint32_t kCopySlots = 16;
static_assert(kCopySlots > kMaxPendingCopyGroups + 1);

/// What a warp does in one event: wait for some results, perhaps issue one instruction to the MIO, then run
/// arithmetic that needs nothing more.
struct Step {
  static constexpr int kNoSlot = -1;
  /// Stands for the slot of the warp's open group of copies.
  static constexpr int kCopySlot = -2;

  SlotMask waits = 0;
  uint32_t instruction = 0;  ///< The first. Stalls are charged to it.
  bool uses_mio = false;     ///< Whether that instruction is a memory access or a shuffle.
  bool may_reach_l2 = false;
  OpClass op = OpClass::kFolded;  ///< Of the one that uses the MIO.
  bool follows_store = false;     ///< Whether it is a store that comes straight after another.
  bool ends_run = false;
  bool commits_copies = false;
  int8_t pending_copies =
      -1;                 ///< If it waits for copies, how many of the latest groups it does not wait for.
  int8_t slot = kNoSlot;  ///< Where its result is tracked.
  uint8_t instructions = 0;
  uint8_t passes = 1;  ///< Of a shuffle.
  /// While L1 has no room for more requests, a GPU queues the access and the warp waits at what comes next.
  WarpState state_when_full = WarpState::kLongScoreboard;
  SegmentCost cost;
};

/// A kernel's code as steps for one GPU.
struct Schedule {
  std::vector<Step> steps;
  std::vector<uint32_t> first_step;  ///< Of each run.
  int slot_count = 0;
  uint32_t copy_slots = 0;
  SlotMask long_slots = 0;  ///< Those of accesses that go through L1.
};

Schedule make_schedule(const KernelCode& code, const GpuConfig& config);

}  // namespace memwarp
