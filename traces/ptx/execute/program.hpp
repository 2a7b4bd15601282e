#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "traces/ptx/execute/op.hpp"
#include "traces/ptx/hazards/site.hpp"

namespace memwarp::ptx {

constexpr uint32_t kNoBlock = ~uint32_t{0};

/// Straight-line operations and the way out of them.
struct CodeBlock {
  enum class Exit : uint8_t {
    kJump,     ///< To `next`.
    kBranch,   ///< To `taken` in the lanes where `selector` is true, and to `next` in the others.
    kTable,    ///< To `table[selector]`.
    kBarrier,  ///< To `next`, once the barrier lets the warp pass.
    kEnd,
    kWarpBarrier,  ///< To `next`, once the lanes in the mask `selector` are at one too.
  };

  std::span<const Op> ops;
  std::span<const Op>
      address_ops;              ///< Enough to make the same trace, unless the program is `data_dependent`.
  std::optional<uint32_t> run;  ///< Empty if the block has no machine instruction.
  /// The traced operations, numbered as they execute, in the order of the run. Empty if that is the same.
  std::vector<uint32_t> access_order;
  uint32_t steps = 1;
  bool has_guards = false;
  bool in_loop = false;
  Exit exit = Exit::kEnd;
  bool polls = false;  ///< The branch waits for another thread, which must get its turn.
  bool works = false;  ///< It does something that a loop which only waits would not.
  Row selector = kNoRow;
  uint32_t taken = kNoBlock;
  uint32_t next = kNoBlock;
  std::vector<uint32_t> table;
  SourceLine source;
  SourceLine work_source;
  /// Set in a loop that only registers steer: an index into Program::loop_states.
  std::optional<uint32_t> loop_state;
};

/// The latest blocks that some lanes have run since their last barrier.
struct Trail {
  uint32_t work = kNoBlock;  ///< One that `works`.
  uint32_t branch = kNoBlock;

  bool operator==(const Trail&) const = default;
};

struct SteeringRow {
  Row row;
  uint64_t mask;  ///< The bits that matter in each 8 bytes.
};

/// A lowered kernel. Its blocks are so ordered that always running the lanes at the lowest block makes
/// divergent lanes meet again as early as they can.
struct Program {
  Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  /// Whether there is a way from one block to the other that goes round no loop.
  bool leads_to(uint32_t from, uint32_t to) const;

  std::vector<Row> rows;
  std::vector<Op> ops;
  std::vector<Op> address_ops;
  /// Sets the registers that never change. It runs once for each register file.
  std::span<const Op> preamble;
  std::vector<CodeBlock> blocks;
  uint32_t entry = 0;
  size_t register_file_bytes = 0;

  KernelCode code;
  std::vector<BufferInfo> shared_variables;  ///< The last has no size if it is the dynamic one.
  uint32_t local_bytes = 0;
  int estimated_registers = 0;  ///< Zero if ptxas has counted them.
  bool data_dependent = false;  ///< Whether an address, a branch or a printf depends on loaded data.
  bool polls = false;
  bool polls_global_memory = false;
  bool may_stop_polling = false;  ///< Whether a polling loop counts its tries, or reads a clock.
  std::vector<std::string> warnings;
  /// For each such loop, the rows that decide whether it ends. A wide register is two.
  std::vector<std::vector<SteeringRow>> loop_states;

  // For the search for hazards.
  std::string source_file;
  std::shared_ptr<const std::string> source_text;
  std::vector<Site> sites;
  std::vector<Row>
      written_pointers;          ///< Set by the preamble. Global writes go to the buffers that they are in,
  bool writes_anywhere = false;  ///< unless some write's pointer is of unknown origin.
  uint32_t sum_registers = 0;    ///< See WarpWatch::start_sum().
};

}  // namespace memwarp::ptx
