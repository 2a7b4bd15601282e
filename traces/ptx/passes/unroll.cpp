#include <algorithm>
#include <ranges>
#include <set>

#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/passes/copier.hpp"
#include "traces/ptx/passes/data_flow.hpp"
#include "traces/ptx/passes/passes.hpp"
#include "traces/ptx/passes/placement.hpp"

// A loop that ptxas has written out is written out. One that it has unrolled gets a twin of as many copies,
// and a test before both. The test costs nothing: it works out the loop's own condition for the iterations
// ahead. While those all hold the twin runs, and the loop itself does the rest.
namespace memwarp::ptx {
namespace {

constexpr size_t kMaxWrittenOutNodes = 4096;

std::span<const Node> body(const Block& loop) { return std::span(loop.nodes).first(loop.nodes.size() - 1); }

/// The nodes that the loop's condition depends on, if they only count in 32 bits by constant steps.
std::optional<std::vector<Node>> counting_nodes(Unit& unit, const Block& loop, const RegisterSet& carried) {
  std::set<Reg> needed{loop.nodes.back().inputs[0]};
  const auto is_needed = [&](const Node& node) {
    return std::ranges::any_of(node.outputs, [&](Reg reg) { return needed.contains(reg); });
  };
  for (size_t before = 0; std::exchange(before, needed.size()) != needed.size();) {
    for (const Node& node : std::views::reverse(body(loop))) {
      if (is_needed(node)) needed.insert(node.inputs.begin(), node.inputs.end());
    }
  }
  std::vector<Node> counting;
  Copier once(unit);
  for (const Node& node : body(loop) | std::views::filter(is_needed)) {
    const bool steps = node.shape == Shape::kAdd && std::ranges::any_of(node.inputs, [&](Reg reg) {
                         return unit.registers[reg].constant.has_value();
                       });
    if (!steps && node.shape != Shape::kMove && node.shape != Shape::kCompare) return {};
    once.copy(counting.emplace_back(node));
  }
  for (const Reg reg : needed) {
    if (unit.registers[reg].is_wide() || (carried[reg] && !once.counts(reg))) return {};
  }
  return counting;
}

bool can_be_copied(const Block& loop) {
  return std::ranges::all_of(
      body(loop), [](const Node& node) { return node.guard == kNoReg && node.effect <= Effect::kWrite; });
}

/// The lines of the branches that close ptxas's loops.
std::set<uint32_t> lines_that_loop(const MachineCode& code) {
  std::set<uint32_t> lines;
  for (const MachineBlock& block : code.blocks) {
    if (block.loops_back && !block.instructions.empty()) lines.insert(block.instructions.back().ptx_line);
  }
  return lines;
}

/// The constant that a register holds, whichever way the loop is entered.
std::optional<uint64_t> entry_value(const Unit& unit, const Block& loop, Reg reg) {
  std::optional<uint64_t> value = unit.registers[reg].constant;
  for (const Block& block : unit.blocks) {
    for (const Node& node : &block == &loop ? std::span<const Node>{} : block.nodes) {
      if (std::ranges::count(node.outputs, reg) == 0) continue;
      if (value || node.shape != Shape::kMove || node.guard != kNoReg) return std::nullopt;
      value = unit.registers[node.inputs[0]].constant;
      if (!value) return std::nullopt;
    }
  }
  return value;
}

/// Runs the counting nodes. Empty if they start from unknown values, or go on for more than `limit`
/// iterations.
std::optional<size_t> count_iterations(const Unit& unit, const Block& loop, const std::vector<Node>& counting,
                                       bool repeats_if, size_t limit) {
  std::map<Reg, uint32_t> values;
  alignas(64) std::array<std::byte, size_t{3} * kRowBytes> registers{};
  constexpr std::array<Row, 3> kRows{0, kRowBytes, 2 * kRowBytes};
  Warp warp{.registers = registers.data(), .lanes = kAllLanes, .stream = StreamWriter(nullptr)};
  for (size_t iterations = 1; iterations <= limit; ++iterations) {
    for (const Node& node : counting) {
      for (size_t index = 0; const Reg input : node.inputs) {
        const auto value = values.contains(input) ? values[input] : entry_value(unit, loop, input);
        if (!value) return std::nullopt;
        fill_row(&registers[kRows[++index]], static_cast<uint32_t>(*value));
      }
      node.handler({.rows = kRows.data(), .mode = node.mode}, warp);
      values[node.outputs[0]] = read_lane<uint32_t>(registers.data(), 0);
    }
    if (counting.empty()) break;
    if ((values[loop.nodes.back().inputs[0]] != 0) != repeats_if) return iterations;
  }
  return std::nullopt;
}

/// Ends in a branch that is taken if the loop has at least `copies` iterations left.
std::vector<Node> look_ahead(Unit& unit, const Block& loop, const std::vector<Node>& counting,
                             bool repeats_if, size_t copies) {
  Copier copier(unit);
  Reg all = unit.constant(repeats_if ? 1 : 0, 1);
  for (size_t ahead = 1; ahead < copies; ++ahead) {
    for (const Node& node : counting) copier.copy(node);
    const Reg condition = copier.current(loop.nodes.back().inputs[0]);
    const Reg earlier = std::exchange(all, unit.add_register({.bits = 1}));
    copier.nodes.push_back({logic_handler(repeats_if ? 0 : 1, Type::kPred), {all}, {earlier, condition}});
  }
  copier.nodes.push_back({.inputs = {all}, .effect = Effect::kOrdered});
  for (Node& node : copier.nodes) {
    node.cost.clear();
    node.ptx_line = 0;
  }
  return std::move(copier.nodes);
}

std::vector<Node> unrolled(Unit& unit, const Block& loop, const RegisterSet& live_out, size_t copies) {
  Copier copier(unit);
  std::set<Reg> written;
  for (size_t copy = 0; copy < copies; ++copy) {
    for (const Node& node : body(loop)) {
      copier.copy(node);
      written.insert(node.outputs.begin(), node.outputs.end());
    }
  }
  Node branch = loop.nodes.back();
  branch.inputs[0] = copier.current(branch.inputs[0]);
  for (const Reg reg : written) {
    if (live_out[reg]) copier.add_move(reg, copier.current(reg));
  }
  copier.nodes.push_back(std::move(branch));
  return std::move(copier.nodes);
}

}  // namespace

bool unroll_loops(Unit& unit, const MachineCode& code) {
  const DataFlow flow(unit);
  const std::set<uint32_t> looping = lines_that_loop(code);
  bool changed = false;
  for (const Stretch& stretch : place_machine_code(unit, code)) {
    const uint32_t index = stretch.blocks.front();
    const Block loop = unit.blocks[index];
    const bool repeats_if = loop.taken == index;
    if (loop.exit != Block::Exit::kBranch || repeats_if == (loop.next == index)) continue;
    const auto counting =
        can_be_copied(loop) ? counting_nodes(unit, loop, flow.live_in[index]) : std::nullopt;
    if (!counting) continue;
    const uint32_t exit = repeats_if ? loop.next : loop.taken;
    const bool is_kept = looping.contains(loop.nodes.back().ptx_line);
    if (const auto iterations = count_iterations(unit, unit.blocks[index], *counting, repeats_if,
                                                 is_kept ? 0 : kMaxWrittenOutNodes / loop.nodes.size())) {
      unit.blocks[index] = {.nodes = unrolled(unit, loop, flow.live_in[exit], *iterations),
                            .next = exit,
                            .function = loop.function};
      unit.blocks[index].nodes.pop_back();
      changed = true;
      continue;
    }
    if (stretch.most_copies == 1) continue;
    changed = true;

    // The test takes the loop's place, so that whatever led to the loop leads to it.
    const auto twin_index = static_cast<uint32_t>(unit.blocks.size());
    Block twin = loop;
    twin.nodes = unrolled(unit, loop, flow.live_out(loop), stretch.most_copies);
    Block rest = loop;
    twin.twin_pair = rest.twin_pair = index;
    (repeats_if ? rest.taken : rest.next) = twin_index + 1;
    Block& test = unit.blocks[index];
    test.nodes = look_ahead(unit, loop, *counting, repeats_if, stretch.most_copies);
    test.taken = twin_index + (repeats_if ? 0 : 1);
    test.next = twin_index + (repeats_if ? 1 : 0);
    unit.blocks.insert(unit.blocks.end(), {std::move(twin), std::move(rest)});
  }
  return changed;
}

}  // namespace memwarp::ptx
