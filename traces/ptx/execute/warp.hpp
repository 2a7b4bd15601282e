#pragma once

#include <optional>
#include <set>
#include <string>

#include <cstdio>
#include "common/error.hpp"
#include "traces/device_memory.hpp"
#include "traces/ptx/execute/cooperation.hpp"
#include "traces/ptx/execute/op.hpp"
#include "traces/stream/stream_writer.hpp"

namespace memwarp::ptx {

struct LanePointers;
class WarpWatch;
class WriteJournal;
/// Computes a memory operation's addresses, checks their bounds and alignment, and adds them to the trace.
/// `verb` ("load", "store", "atomic") is for the fault's message.
using AddressResolver = void (*)(const Op& op, Warp& warp, const char* verb, LanePointers& pointers);

/// What a launch has printed.
struct Printout {
  /// A GPU's buffer holds less.
  static constexpr uint64_t kMaxBytes = 16 << 20;

  std::FILE* file = nullptr;  ///< Null to print nothing.
  uint64_t bytes = 0;
  uint64_t digest = 0;
};

/// What the warps of the running block have in common.
struct BlockState {
  const LaunchInfo* launch = nullptr;
  const DeviceMemory* memory = nullptr;
  AddressResolver resolve = nullptr;
  std::span<const BufferInfo> shared_variables;
  std::vector<std::byte> shared;
  std::span<std::byte> constants;
  std::span<std::byte> local;  ///< launch->local_bytes for each thread in turn.
  std::array<std::vector<uint32_t>, 3> thread_coordinates;
  /// Return addresses, and registers kept across calls, for each thread.
  std::vector<std::vector<uint64_t>> call_stacks;
  const Buffer* recent_buffer = nullptr;
  Dim3 position;
  uint32_t rank = 0;  ///< In its cluster.
  ClusterState* cluster = nullptr;
  GridFlags* grid_flags = nullptr;
  WriteJournal* journal = nullptr;  ///< Null unless other blocks run meanwhile.
  Printout* printout = nullptr;
  uint64_t steps = 0;
  uint64_t next_checkup_steps = 0;
  bool addresses_only = false;  ///< Whether only what the trace depends on is executed.
  std::set<std::string> warnings;
};

/// Threads that have reached a barrier, and how many of them brought a true predicate.
struct BarrierVotes {
  uint32_t threads = 0;
  uint32_t yes = 0;
};

/// The state that handlers work on.
struct Warp {
  std::byte* registers = nullptr;
  LaneMask lanes = 0;  ///< Those that execute the current operation.
  LaneMask live = 0;   ///< Those that have not exited.
  uint32_t first_thread = 0;
  BlockState* block = nullptr;
  StreamWriter stream;

  stream::Barrier barrier;  ///< The latest that lanes of this warp reached.
  bool barrier_is_aligned = false;
  BarrierVotes votes_cast;
  BarrierVotes votes_counted;  ///< Of the whole block, at the latest barrier that let the warp pass.

  Cooperation cooperation;
  WarpWatch* watch = nullptr;  ///< Null unless hazards are looked for.
  /// Set between the read and the write of a `cp.async` whose lanes reach the banks out of order: the lane in
  /// each place.
  std::optional<std::array<uint8_t, kWarpSize>> copy_order;

  std::byte* row(const Op& op, size_t operand) const { return registers + op.rows[operand]; }
};

/// "file:line"
std::string describe_source(const Warp& warp, SourceLine source);
/// Throws a KernelFault that names the kernel, the thread and the source line.
[[noreturn]] void raise_fault(const Warp& warp, int lane, SourceLine source, std::string_view cause,
                              KernelFault::Kind kind = KernelFault::Kind::kOther);

}  // namespace memwarp::ptx
