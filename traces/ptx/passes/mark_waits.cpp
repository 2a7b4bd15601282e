#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>
#include "common/bits.hpp"
#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/passes/dependence.hpp"
#include "traces/ptx/passes/passes.hpp"

namespace memwarp::ptx {
namespace {

enum MarkMode : uint8_t { kWideAccess = 1, kAtomic = 2, kMayBeGlobal = 4 };

bool may_be_global(const Node& node) {
  return node.synchronises && node.memory.bytes != 0 &&
         (node.memory.space == Space::kGlobal || node.memory.space == Space::kGeneric);
}

uint64_t first_address(const Op& op, const Warp& warp) {
  const int lane = std::countr_zero(warp.lanes);
  return op.offset + ((op.mode & kWideAccess) != 0 ? read_lane<uint64_t>(warp.row(op, 0), lane)
                                                   : read_lane<uint32_t>(warp.row(op, 0), lane));
}

void before_read(const Op& op, Warp& warp) {
  stream::Semaphore semaphore;
  if (warp.lanes != 0) {
    const uint64_t address = first_address(op, warp);
    const bool is_global = (op.mode & kMayBeGlobal) != 0 && space_of(address) == Space::kGlobal;
    Observation& observed = warp.cooperation.observed;
    observed = {observed.count + 1, address, is_global ? address : 0, (op.mode & kAtomic) != 0};
    const GridFlags& flags = *warp.block->grid_flags;
    if (const auto flag = flags.find(observed.global_address); flag != flags.end() && flag->second.is_awaited)
      semaphore = flag->second.signals.awaited();
  }
  if (op.traced) warp.stream.add_semaphore(semaphore);
}

void after_read(const Op& op, Warp& warp) {
  uint64_t& digest = warp.cooperation.observed.digest;
  for_each_bit(warp.lanes, [&](int lane) {
    digest = mix_bits(digest + ((op.mode & kWideAccess) != 0 ? read_lane<uint64_t>(warp.row(op, 0), lane)
                                                             : read_lane<uint32_t>(warp.row(op, 0), lane)));
  });
}

/// What many lanes write at once is taken for data, and not for a flag.
void before_write(const Op& op, Warp& warp) {
  if (!std::has_single_bit(warp.lanes) || space_of(first_address(op, warp)) != Space::kGlobal)
    return warp.stream.add_semaphore({});
  GridFlags& flags = *warp.block->grid_flags;
  const uint64_t address = first_address(op, warp);
  GridFlag& flag = flags[address];
  flag.signals = {address | stream::Semaphore::kOfGrid, flag.signals.sent + 1};
  warp.cooperation.flags_signalled.push_back(&flag);
  warp.stream.add_semaphore({flag.signals.counter});
}

bool has_polling_branch(const Unit& unit, const std::vector<bool>& polled) {
  return std::ranges::any_of(unit.blocks, [&](const Block& block) { return polls(block, polled); });
}

/// Whether a loop's branch may go by a count or a clock.
bool has_counted_branch(const Unit& unit) {
  std::vector<Reg> selectors;
  for (const Block& block : unit.blocks) {
    if (block.in_loop && block.exit == Block::Exit::kBranch)
      selectors.push_back(block.nodes.back().inputs[0]);
  }
  const std::vector<bool> steering = computed_into(unit, std::move(selectors));
  return std::ranges::any_of(unit.blocks, [&](const Block& block) {
    return block.in_loop && std::ranges::any_of(block.nodes, [&](const Node& node) {
             const bool counts = node.shape == Shape::kAdd || node.shape == Shape::kSubtract ||
                                 node.shape == Shape::kMultiplyAdd || node.shape == Shape::kFloatAdd ||
                                 node.cost == cost_of(OpClass::kSpecialRegister);
             return counts && steering[node.outputs[0]];
           });
  });
}

void add_with_marks(const Unit& unit, const Node& access, bool is_used, bool across_blocks,
                    std::vector<Node>& nodes) {
  const bool is_global = across_blocks && may_be_global(access);
  const OpClass op = access.cost.front();
  const auto mark = [&](Handler handler, Reg input, Cost cost) {
    const int flags = (unit.registers[input].is_wide() ? kWideAccess : 0) |
                      (op == OpClass::kAtomic ? kAtomic : 0) | (is_global ? kMayBeGlobal : 0);
    nodes.push_back({.handler = handler,
                     .inputs = {input},
                     .cost = std::move(cost),
                     .mode = static_cast<uint32_t>(flags),
                     .effect = Effect::kOrdered,
                     .guard = access.guard,
                     .guard_negated = access.guard_negated,
                     .offset = access.offset,
                     .source = access.source,
                     .ptx_line = access.ptx_line});
  };
  if (is_used) mark(before_read, access.inputs[0], cost_of(OpClass::kAwait, is_global ? 1 : 0));
  if (is_global && op != OpClass::kLoad) mark(before_write, access.inputs[0], cost_of(OpClass::kSignal));
  nodes.push_back(access);
  for (size_t index = 0; is_used && index < access.outputs.size(); ++index)
    mark(after_read, access.outputs[index], {});
}

}  // namespace

void mark_waits(Unit& unit, Program& program) {
  const DataFlow flow(unit);
  program.polls =
      has_polling_branch(unit, trace_from(unit, flow, [](const Node& node) { return node.synchronises; }));
  if (!program.polls) return;
  program.may_stop_polling = has_counted_branch(unit);
  program.polls_global_memory = has_polling_branch(unit, trace_from(unit, flow, may_be_global));
  if (program.polls_global_memory)
    program.warnings.emplace_back(
        "a loop is steered by what other blocks write. Blocks run in order until they must wait, so "
        "contention for a lock or for a queue of work is not modelled");
  for (Block& block : unit.blocks) {
    std::vector<Node> nodes;
    for (const Node& node : block.nodes) {
      if (node.synchronises && node.memory.bytes != 0) {
        const bool is_used =
            std::ranges::any_of(node.outputs, [&](Reg reg) { return !flow.users[reg].empty(); });
        add_with_marks(unit, node, is_used, program.polls_global_memory, nodes);
      } else {
        nodes.push_back(node);
      }
    }
    block.nodes = std::move(nodes);
  }
}

}  // namespace memwarp::ptx
