#pragma once

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "traces/ptx/execute/program.hpp"

/// A kernel between PTX and the Program. A node says how to compute a value, and a block gets the machine
/// instructions that are timed in its nodes' place.
namespace memwarp::ptx {

using Reg = uint32_t;
constexpr Reg kNoReg = ~Reg{0};

struct Register {
  int bits = 32;
  std::optional<uint64_t> constant;
  bool invariant = false;  ///< The same throughout the launch. On a GPU it is an operand and no register.
  bool declared = false;   ///< Named in the PTX, and not a temporary of one statement.
  uint32_t array = 0;      ///< Of a shared variable's address: see Site::array.

  bool is_wide() const { return bits == 64; }
};

/// An estimate of a node's machine instructions, each depending on the one before.
using Cost = std::vector<OpClass>;

inline Cost cost_of(OpClass op, size_t count = 1) { return Cost(count, op); }
inline Cost operator+(Cost first, const Cost& second) {
  std::ranges::copy(second, std::back_inserter(first));
  return first;
}

/// What the passes need to know of a node's meaning.
enum class Shape : uint8_t {
  kOther,
  kMove,
  kAdd,
  kSubtract,
  kMultiply,
  kMultiplyWide,
  kMultiplyAdd,
  kShiftLeft,
  kResize,  ///< Keeps the low bits of an integer.
  kAnd,
  kOr,
  kLogic,
  kCompare,
  kFloatAdd,
};

enum class Effect : uint8_t {
  kNone,
  kRead,     ///< A plain load.
  kWrite,    ///< A plain store.
  kPinned,   ///< Stays where it is, but memory operations may move across it.
  kOrdered,  ///< Nothing that touches memory may move across it.
};

struct Node {
  Handler handler = nullptr;  ///< Null for a node that only takes time.
  std::vector<Reg> outputs;
  std::vector<Reg> inputs;
  Cost cost;
  uint32_t mode = 0;
  Shape shape = Shape::kOther;
  Effect effect = Effect::kNone;
  Reg guard = kNoReg;
  bool guard_negated = false;
  bool clobbers_other_lanes = false;  ///< Nothing needs the outputs' old values where the guard fails.
  bool invariant = false;             ///< Gives the same value in every thread, all through the launch.

  MemoryInfo memory;  ///< Set if `memory.bytes` is. The address is the first input plus `offset`.
  int64_t offset = 0;
  bool synchronises = false;     ///< Reads what another thread may be about to write.
  bool reads_untraced = false;   ///< Its outputs depend on memory, though it is no access.
  bool writes_untraced = false;  ///< It changes memory that later addresses come from.
  bool prints = false;
  uint32_t parameter = 0;   ///< See Instruction.
  uint16_t operations = 0;  ///< Likewise.
  /// Traces the access and moves no data. Only for an access whose lanes are not simply the active ones.
  Handler address_handler = nullptr;
  /// Finds what is wrong with the set of lanes that execute it, without its data. The only operand is a
  /// collective's mask.
  Handler lane_check = nullptr;
  SourceLine source;
  uint32_t ptx_line = 0;

  bool is_warp_barrier = false;  ///< Its first input is the mask.
  bool is_collective = false;    ///< Lanes exchange its first input. Its last is their mask.
  bool gathers_lanes = false;    ///< Its lanes execute it together, and so are in order around it.
  bool makes_sums = false;       ///< Its outputs are not ready before a `wgmma.wait_group`.
  bool adds = false;             ///< Of an atomic.
  bool is_volatile = false;
  FenceScope releases = FenceScope::kNone;
  uint32_t array = 0;  ///< See Site.
  uint32_t site = 0;   ///< See Op.

  bool has_class(OpClass op) const { return !cost.empty() && cost.front() == op; }
  bool is_traced() const { return !cost.empty() && has_addresses(cost.front()); }

  bool keeps_old_values() const { return guard != kNoReg && !clobbers_other_lanes; }

  template <class Visit>
  void for_each_use(Visit&& visit) const {
    for (const Reg reg : inputs) visit(reg);
    if (guard != kNoReg) visit(guard);
  }
};

/// One of a node's instructions, without its registers.
inline Instruction timed_instruction(const Node& node, OpClass op) {
  Instruction instruction{.op = op, .source = node.source, .parameter = node.parameter};
  if (!has_addresses(op)) return instruction;
  instruction.memory = node.memory;
  // What has semaphores works out its addresses by itself, and so is no access to the passes.
  if (node.memory.bytes == 0) instruction.memory.bytes = kBulkPieceBytes;
  return instruction;
}

struct Block {
  enum class Exit : uint8_t { kJump, kBranch, kSwitch, kCall, kReturn, kBarrier, kEnd, kWarpBarrier };

  /// Unless the exit is a fall-through, the last node stands for it; its first input is the selector.
  std::vector<Node> nodes;
  Exit exit = Exit::kJump;
  uint32_t taken = kNoBlock;
  uint32_t next = kNoBlock;
  std::vector<uint32_t> table;
  uint32_t function = 0;
  bool in_loop = false;
  bool retries = false;           ///< A loop whose lanes wait for each other, and for no other warp.
  uint32_t twin_pair = kNoBlock;  ///< The same for a loop and its unrolled twin.

  std::vector<Instruction> instructions;  ///< What is timed. Only the last pass before emit() sets them.
  std::vector<uint32_t> access_order;     ///< See CodeBlock.

  /// Whether the block ends in a `bra` of its own, and does not simply run into the next.
  bool ends_in_jump_node() const {
    return exit == Exit::kJump && !nodes.empty() && nodes.back().cost == cost_of(OpClass::kBranch);
  }

  /// Within the function: a call leads to the block that it returns to.
  std::vector<uint32_t> successors() const {
    std::vector<uint32_t> all = exit == Exit::kSwitch ? table : std::vector<uint32_t>{};
    if (next != kNoBlock) all.push_back(next);
    if (taken != kNoBlock) all.push_back(taken);
    return all;
  }
};

/// A kernel, which is function 0, and the functions that it may call.
struct Unit {
  std::vector<Register> registers;
  std::vector<Block> blocks;
  std::vector<uint32_t> entries;  ///< The first block of each function.
  std::vector<Node> preamble;
  Reg stack_pointer = kNoReg;
  std::optional<std::vector<Reg>> written_pointers;  ///< See Program. Not set if they are not all known.
  std::map<uint32_t, SourceLine> sources;            ///< By line of PTX.

  /// That of the first statement from a line of PTX on.
  SourceLine source_near(uint32_t ptx_line) const {
    const auto found = sources.lower_bound(ptx_line);
    return found == sources.end() ? SourceLine{} : found->second;
  }

  Reg add_register(const Register& properties) {
    registers.push_back(properties);
    return static_cast<Reg>(registers.size() - 1);
  }

  Reg constant(uint64_t value, int bits, uint32_t array = 0) {
    const int width = bits == 64 ? 64 : 32;
    const auto [entry, added] = constants_.try_emplace({value & low_bits(width), width, array});
    if (added) entry->second = add_register({width, value & low_bits(width), true, false, array});
    return entry->second;
  }

 private:
  std::map<std::tuple<uint64_t, int, uint32_t>, Reg> constants_;
};

}  // namespace memwarp::ptx
