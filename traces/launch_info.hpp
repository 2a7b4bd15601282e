#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <memory>
#include "common/bits.hpp"

namespace memwarp {

struct Dim3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;

  bool operator==(const Dim3&) const = default;
  uint64_t count() const { return uint64_t{x} * y * z; }
  /// The coordinates of item `index`, with x running fastest.
  Dim3 position(uint64_t index) const {
    return {static_cast<uint32_t>(index % x), static_cast<uint32_t>(index / x % y),
            static_cast<uint32_t>(index / x / y)};
  }
};

/// What a machine instruction occupies. The values are stored in traces: add to the end only.
enum class OpClass : uint8_t {
  kFolded,      ///< Has no machine instruction of its own, but passes a dependency on.
  kInteger,     ///< Logic, shifts, comparisons and selects.
  kIntegerAdd,  ///< Adds, moves and left shifts, which the integer multiplier can do as well.
  kIntegerMultiply,
  kFp16,
  kFp32,
  kFp64,
  kSpecial,  ///< Conversions and special functions.
  kSpecialRegister,
  kBranch,
  kBarrier,
  kFence,
  kShuffle,
  kLoad,
  kStore,
  kAtomic,
  kTensor,        ///< A matrix product with fp32 sums.
  kTensorNarrow,  ///< One with fp16 or integer sums.
  kCopyIn,  ///< The shared-memory end of the asynchronous load before it, and no instruction of its own.
  kCopyCommit,
  kCopyWait,
  // The streams of those below hold stream::Semaphore items.
  kSignal,
  kSignalAfterCopies,  ///< Once the warp's asynchronous loads so far have arrived.
  kAwait,
  kBulkLoad,     ///< By the tensor memory accelerator. It signals once its data has arrived.
  kBulkStore,    ///< It signals once its source has been read.
  kGroupTensor,  ///< A warp's share of a `wgmma`. It signals once it has ended.
  // Those below have no semaphores.
  kUniform,  ///< Takes an issue slot and no pipe: the uniform datapath's work, and that of reconvergence.
};
constexpr int kOpClassCount = 28;
constexpr uint32_t kMaxPendingCopyGroups = 14;
/// A bulk copy is traced as accesses of this many bytes a lane.
constexpr uint8_t kBulkPieceBytes = 16;

constexpr bool has_semaphores(OpClass op) { return op >= OpClass::kSignal && op <= OpClass::kGroupTensor; }
constexpr bool is_bulk(OpClass op) { return op == OpClass::kBulkLoad || op == OpClass::kBulkStore; }
constexpr bool is_matrix_product(OpClass op) {
  return op == OpClass::kTensor || op == OpClass::kTensorNarrow || op == OpClass::kGroupTensor;
}
constexpr bool is_issued(OpClass op) {
  return op != OpClass::kFolded && op != OpClass::kCopyIn && (op < OpClass::kSignal || op > OpClass::kAwait);
}

/// Whether the stream holds addresses for the instruction.
constexpr bool has_addresses(OpClass op) {
  return op == OpClass::kLoad || op == OpClass::kStore || op == OpClass::kAtomic || op == OpClass::kCopyIn ||
         has_semaphores(op);
}

enum class Space : uint8_t { kGlobal, kShared, kLocal, kConstant, kGeneric };
/// A shared address in another block of the cluster has that block's rank, plus one, from this bit up.
constexpr int kRankShift = 24;

enum class CacheHint : uint8_t { kNormal, kEvictFirst, kEvictLast, kBypass };

/// The values are stored in traces.
enum class AtomicKind : uint8_t {
  kInteger,
  kFloat,
  kDouble,
  kWarpSum,  ///< An integer addition at one fixed address, which ptxas has one lane make for its warp.
};

struct MemoryInfo {
  Space space = Space::kGlobal;
  uint8_t bytes = 0;  ///< Per lane.
  CacheHint l1 = CacheHint::kNormal;
  CacheHint l2 = CacheHint::kNormal;
  uint16_t prefetch_bytes = 0;  ///< What L2 is asked to fetch on a miss.

  bool asynchronous = false;  ///< A load into shared memory, which joins the warp's open group of copies.
  AtomicKind atomic = AtomicKind::kInteger;

  bool operator==(const MemoryInfo&) const = default;
};

struct SourceLine {
  uint32_t file = 0;  ///< An index into KernelCode::files.
  uint32_t line = 0;

  auto operator<=>(const SourceLine&) const = default;
};

/// One machine instruction, as far as timing needs to know it. It is the same on every GPU.
struct Instruction {
  OpClass op = OpClass::kFolded;
  std::vector<uint32_t> outputs;
  std::vector<uint32_t> inputs;
  MemoryInfo memory;
  SourceLine source;
  /// Of a matrix product, the fp16 multiply-adds that take as long. Of a wait, the groups that may stay
  /// pending. It is 1 for a signal to a whole cluster, for the test of an mbarrier, and for a multiply or a
  /// shuffle that takes a second pass.
  uint32_t parameter = 0;
  uint16_t operations = 0;   ///< Floating-point or matrix operations in each lane. A multiply-add is two.
  uint8_t stall_cycles = 0;  ///< The least time until the warp's next instruction, where ptxas has set one.
};

/// Instructions that always execute together, in order.
struct Run {
  uint32_t first = 0;
  uint32_t count = 0;
};

struct KernelCode {
  std::vector<std::string> files;
  std::vector<Instruction> instructions;
  std::vector<Run> runs;
  uint32_t register_names = 0;  ///< Every operand is below this.
};

struct BufferInfo {
  std::string name;
  uint64_t address = 0;
  uint64_t bytes = 0;
  bool compressible = false;  ///< Whether inline compression was requested for it.
};

/// What a compressible buffer holds as a launch starts and as it ends. Equal contents share one copy.
struct BufferContents {
  using Bytes = std::shared_ptr<const std::vector<std::byte>>;

  uint32_t buffer = 0;  ///< An index into LaunchInfo::buffers.
  Bytes before;
  Bytes after;
};

/// Addresses that L2 is asked to keep in its set-aside, as by CUDA's access policy window.
struct PersistingWindow {
  uint64_t address = 0;
  uint64_t bytes = 0;
};

/// The static part of one launch's trace.
struct LaunchInfo {
  std::string kernel;
  Dim3 grid;
  Dim3 block;
  int registers_per_thread = 0;
  uint64_t static_shared_bytes = 0;
  uint64_t dynamic_shared_bytes = 0;
  uint32_t local_bytes = 0;  ///< Per thread.
  uint32_t spill_bytes = 0;  ///< Stored by the spill instructions in the code.
  std::optional<int> carveout_percent;
  PersistingWindow persisting;
  std::vector<BufferInfo> buffers;  ///< In order of address.
  std::vector<BufferContents> contents;
  std::vector<BufferInfo> shared_variables;  ///< Empty if they are not known.
  KernelCode code;
  Dim3 cluster;              ///< The blocks of a cluster follow each other in the trace.
  bool blocks_wait = false;  ///< Whether a block may wait for one outside its cluster.

  bool blocks_cooperate() const { return blocks_wait || cluster != Dim3{}; }
  /// Where the trace's block `index` lies in the grid.
  Dim3 block_position(uint64_t index) const;

  uint32_t warps_per_block() const {
    return static_cast<uint32_t>(ceil_div<uint64_t>(block.count(), kWarpSize));
  }
};

/// Which of `buffers` the `names` choose, where "all" and "none" stand for what they say. An unknown name is
/// an error.
std::vector<bool> choose_buffers(const std::vector<BufferInfo>& buffers,
                                 const std::vector<std::string>& names);

/// Refuses a grid or block that no CUDA GPU can launch.
void validate_launch_shape(Dim3 grid, Dim3 block, Dim3 cluster = {});

}  // namespace memwarp
