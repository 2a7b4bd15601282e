#include "traces/ptx/execute/addressing.hpp"
#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/passes/dependence.hpp"
#include "traces/ptx/passes/passes.hpp"
#include "traces/ptx/passes/row_allocator.hpp"

namespace memwarp::ptx {
namespace {

template <OpClass Class>
void trace_access(const Op& op, Warp& warp) {
  LanePointers pointers;
  warp.block->resolve(op, warp,
                      Class == OpClass::kLoad    ? "load"
                      : Class == OpClass::kStore ? "store"
                                                 : "atomic",
                      pointers);
}

Handler address_handler(const Node& node) {
  if (node.address_handler != nullptr) return node.address_handler;
  if (node.cost.front() == OpClass::kAtomic) return trace_access<OpClass::kAtomic>;
  return node.cost.front() == OpClass::kLoad ? trace_access<OpClass::kLoad> : trace_access<OpClass::kStore>;
}

/// Anything traced but a poll, and the marks that go with one.
bool is_work(const Node& node) {
  if (!node.is_traced() || node.memory.space == Space::kConstant) return false;
  if (node.cost.front() == OpClass::kAwait) return false;
  if (node.cost.front() == OpClass::kSignal) return node.memory.space == Space::kShared;
  return !node.synchronises || node.outputs.empty();
}

class Emitter {
 public:
  Emitter(Unit& unit, Program& program)
      : unit_(&unit),
        program_(&program),
        flow_(unit),
        slice_(unit, flow_),
        rows_(unit, flow_),
        polled_(trace_from(unit, flow_, [](const Node& node) { return node.synchronises; })) {}

  void emit() {
    program_->data_dependent = slice_.depends_on_data();
    const std::vector<Node> preamble = preamble_nodes();
    reserve(preamble);
    for (const Node& node : preamble) add_op(node);
    program_->preamble = program_->ops;
    for (const Block& block : unit_->blocks) add_block(block);
    add_loop_states();
    program_->writes_anywhere = !unit_->written_pointers;
    for (const Reg pointer : unit_->written_pointers.value_or(std::vector<Reg>{}))
      program_->written_pointers.push_back(rows_.row_of(pointer));
    program_->entry = unit_->entries.front();
    program_->register_file_bytes = rows_.file_bytes();
  }

 private:
  std::vector<Node> preamble_nodes() const {
    const Handler set_narrow = [](const Op& op, Warp& warp) {
      fill_row(warp.row(op, 0), static_cast<uint32_t>(op.offset));
    };
    const Handler set_wide = [](const Op& op, Warp& warp) { fill_row(warp.row(op, 0), op.offset); };
    std::vector<Node> nodes;
    for (Reg reg = 0; reg < unit_->registers.size(); ++reg) {
      const Register& info = unit_->registers[reg];
      if (info.constant)
        nodes.push_back({.handler = info.is_wide() ? set_wide : set_narrow,
                         .outputs = {reg},
                         .offset = static_cast<int64_t>(*info.constant)});
    }
    nodes.insert(nodes.end(), unit_->preamble.begin(), unit_->preamble.end());
    return nodes;
  }

  /// Operations and blocks point into these vectors, which therefore must never move.
  void reserve(const std::vector<Node>& preamble) {
    size_t ops = 0;
    size_t rows = 0;
    const auto count = [&](const std::vector<Node>& nodes) {
      ops += nodes.size();
      for (const Node& node : nodes) rows += node.outputs.size() + node.inputs.size();
    };
    count(preamble);
    for (const Block& block : unit_->blocks) count(block.nodes);
    program_->ops.reserve(ops);
    program_->address_ops.reserve(ops);
    program_->rows.reserve(rows);
  }

  void add_op(const Node& node) {
    Op op{.run = node.handler,
          .rows = program_->rows.data() + program_->rows.size(),
          .mode = node.mode,
          .guard = node.guard == kNoReg ? kNoRow : rows_.row_of(node.guard),
          .guard_negated = node.guard_negated,
          .space = node.memory.space,
          .bytes = node.memory.bytes,
          .wide_address = node.memory.bytes != 0 && unit_->registers[node.inputs[0]].is_wide(),
          .traced = node.is_traced(),
          .writes = node.is_traced() &&
                    (node.cost.front() == OpClass::kStore || node.cost.front() == OpClass::kAtomic),
          .is_atomic = node.is_traced() && node.cost.front() == OpClass::kAtomic,
          .site = node.site,
          .offset = node.offset,
          .source = node.source};
    for (const Reg output : node.outputs) {
      op.keeps_inactive_lanes =
          op.keeps_inactive_lanes || node.keeps_old_values() || rows_.is_lasting(output);
      op.wide_outputs |= (unit_->registers[output].is_wide() ? 1 : 0) << op.outputs++;
      program_->rows.push_back(rows_.row_of(output));
    }
    for (const Reg input : node.inputs) program_->rows.push_back(rows_.row_of(input));
    program_->ops.push_back(op);
  }

  void add_address_op(const Node& node) {
    if (!slice_.contains(node) && !node.is_traced() && node.lane_check == nullptr) return;
    Op& op = program_->address_ops.emplace_back(program_->ops.back());
    if (slice_.contains(node)) return;
    op.run = node.is_traced() ? address_handler(node) : node.lane_check;
    if (!node.is_traced()) op.rows = &program_->rows.back();
    op.keeps_inactive_lanes = false;
  }

  std::optional<uint32_t> add_run(const Block& block) {
    if (block.instructions.empty()) return std::nullopt;
    KernelCode& code = program_->code;
    code.runs.push_back(
        {static_cast<uint32_t>(code.instructions.size()), static_cast<uint32_t>(block.instructions.size())});
    code.instructions.insert(code.instructions.end(), block.instructions.begin(), block.instructions.end());
    return static_cast<uint32_t>(code.runs.size() - 1);
  }

  void add_block(const Block& block) {
    using Exit = CodeBlock::Exit;
    constexpr std::array kExits{Exit::kJump,  Exit::kBranch,  Exit::kTable, Exit::kTable,
                                Exit::kTable, Exit::kBarrier, Exit::kEnd,   Exit::kWarpBarrier};
    CodeBlock code{.run = add_run(block),
                   .access_order = block.access_order,
                   .in_loop = block.in_loop,
                   .exit = kExits[static_cast<size_t>(block.exit)],
                   .taken = block.taken,
                   .next = block.next,
                   .table = block.table};
    if (code.run) code.steps = program_->code.runs.back().count;
    const size_t first_op = program_->ops.size();
    const size_t first_address_op = program_->address_ops.size();
    rows_.begin_block(block);
    for (const Node& node : block.nodes) {
      code.has_guards = code.has_guards || node.guard != kNoReg;
      code.source = node.source;
      code.works = code.works || is_work(node);
      if (is_work(node)) code.work_source = node.source;
      if (node.handler != nullptr) {
        add_op(node);
        add_address_op(node);
      }
      if (&node == &block.nodes.back() &&
          (code.exit == Exit::kBranch || code.exit == Exit::kTable || code.exit == Exit::kWarpBarrier)) {
        code.selector = rows_.row_of(node.inputs[0]);
        code.polls = polls(block, polled_);
      }
      rows_.end_node(node);
    }
    code.ops = std::span(program_->ops).subspan(first_op);
    code.address_ops = std::span(program_->address_ops).subspan(first_address_op);
    program_->blocks.push_back(std::move(code));
  }

  /// A loop's blocks are neighbours. Loops that follow each other directly count as one.
  void add_loop_states() {
    const std::span<const Block> blocks = unit_->blocks;
    for (size_t first = 0, end = 0; first < blocks.size(); first = end + 1) {
      for (end = first; end < blocks.size() && blocks[end].in_loop;) ++end;
      const auto steering =
          end == first ? std::nullopt : steering_bits(*unit_, blocks.subspan(first, end - first));
      if (!steering) continue;
      std::vector<SteeringRow>& rows = program_->loop_states.emplace_back();
      for (const auto& [reg, bits] : *steering) {
        if (!rows_.is_lasting(reg) || unit_->registers[reg].invariant) continue;
        const bool is_wide = unit_->registers[reg].is_wide();
        rows.push_back({rows_.row_of(reg), is_wide ? low_bits(bits) : low_bits(bits) * 0x1'0000'0001});
        if (is_wide) rows.push_back({rows.back().row + kRowBytes, rows.back().mask});
      }
      for (size_t index = first; index < end; ++index)
        program_->blocks[index].loop_state = program_->loop_states.size() - 1;
    }
  }

  const Unit* unit_;
  Program* program_;
  DataFlow flow_;
  AddressSlice slice_;
  RowAllocator rows_;
  std::vector<bool> polled_;
};

}  // namespace

void emit(Unit& unit, Program& program) { Emitter(unit, program).emit(); }

}  // namespace memwarp::ptx
