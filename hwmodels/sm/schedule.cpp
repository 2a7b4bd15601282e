#include "hwmodels/sm/schedule.hpp"

#include <ranges>
#include <span>
#include <utility>

namespace memwarp {
namespace {

constexpr int kMaxSlots = 64;
/// A segment holds its scheduler's port in one piece, so it must be short for warps to interleave.
constexpr int kMaxSegmentInstructions = 32;

bool uses_mio(OpClass op) { return has_addresses(op) || op == OpClass::kShuffle; }
bool may_reach_l2(const Instruction& instruction) {
  const Space space = instruction.memory.space;
  return has_addresses(instruction.op) && space != Space::kShared && space != Space::kConstant;
}
bool holds_up_warp(OpClass op) { return op == OpClass::kBranch || op == OpClass::kFence; }

double latency_cycles(OpClass op, const GpuConfig& config) {
  const ArithmeticTable& table = config.sm.latency_cycles;
  switch (op) {
    case OpClass::kInteger:
    case OpClass::kIntegerAdd:
      return table.integer;
    case OpClass::kIntegerMultiply:
      return table.integer_multiply;
    case OpClass::kFp16:
      return table.fp16;
    case OpClass::kFp32:
      return table.fp32;
    case OpClass::kFp64:
      return table.fp64;
    case OpClass::kSpecial:
      return table.special;
    case OpClass::kTensor:
    case OpClass::kTensorNarrow:
      return config.sm.tensor.latency_cycles;
    case OpClass::kSpecialRegister:
      return config.sm.special_register_cycles;
    case OpClass::kBranch:
      return config.sm.branch_cycles;
    // A fence waits for a round trip to L2.
    case OpClass::kFence:
      return config.l2_round_trip_cycles() + config.sm.fence_cycles;
    default:
      return 0;
  }
}

/// The instructions of the step being built, which issue in order. Times are in cycles since the start of the
/// run.
struct Segment {
  double start = 0;
  double next_issue = start;
  int instructions = 0;
  double lost_cycles = 0;
  std::array<double, kPipeCount> pipe_cycles{};
  std::array<double, kPipeCount> pipe_free_at{};

  /// Returns when the instruction issues.
  double add(const Instruction& instruction, double operands_ready, const SmConfig& sm) {
    double issue = std::max(next_issue, operands_ready);
    const auto hold = [&](Pipe which, double cycles) {
      const auto pipe = static_cast<size_t>(which);
      issue = std::max(issue, pipe_free_at[pipe]);
      // Special functions wait in a queue, while their warp goes on.
      if (which != Pipe::kXu) pipe_free_at[pipe] = issue + cycles;
      pipe_cycles[pipe] += cycles;
      if (cycles > 1 && which != Pipe::kTensor) lost_cycles += sm.issue_loss_cycles;
    };
    const auto interval = [&](double results_per_cycle) {
      return kWarpSize * sm.schedulers / results_per_cycle;
    };
    const ArithmeticTable& rate = sm.results_per_cycle;
    switch (instruction.op == OpClass::kIntegerAdd ? class_of_add() : instruction.op) {
      case OpClass::kInteger:
        hold(Pipe::kAlu, interval(rate.integer));
        break;
      case OpClass::kIntegerMultiply:
        hold(Pipe::kMultiplier, interval(rate.integer_multiply) * (instruction.parameter != 0 ? 2 : 1));
        [[fallthrough]];
      case OpClass::kFp32:
        hold(Pipe::kFma, interval(rate.fp32));
        break;
      case OpClass::kFp16:
        hold(Pipe::kFp16, interval(rate.fp16 / 2));
        break;
      case OpClass::kFp64:
        hold(Pipe::kFp64, interval(rate.fp64) / (sm.shares_fp64() ? sm.schedulers : 1));
        break;
      case OpClass::kSpecial:
        hold(Pipe::kXu, interval(rate.special));
        break;
      case OpClass::kTensor:
        hold(Pipe::kTensor, instruction.parameter * sm.schedulers / sm.tensor.macs_per_cycle);
        break;
      case OpClass::kTensorNarrow:
        hold(Pipe::kTensor, instruction.parameter * sm.schedulers / sm.tensor.narrow_macs_per_cycle);
        break;
      default:
        break;
    }
    next_issue = issue + std::max<int>(instruction.stall_cycles, 1);
    ++instructions;
    return issue;
  }

  /// Where the machine code is not known, an add goes to the pipe with less to do, as ptxas would send it.
  OpClass class_of_add() const {
    const auto load = [&](Pipe pipe) { return pipe_cycles[static_cast<size_t>(pipe)]; };
    return std::max(load(Pipe::kMultiplier), load(Pipe::kFma)) < load(Pipe::kAlu) ? OpClass::kIntegerMultiply
                                                                                  : OpClass::kInteger;
  }
};

class ScheduleBuilder {
 public:
  ScheduleBuilder(const KernelCode& code, const GpuConfig& config)
      : code_(&code),
        config_(&config),
        clock_(config.sm.clock_mhz),
        slots_of_register_(code.register_names),
        ready_(code.register_names) {}

  Schedule build() {
    assign_slots();
    for (const Run& run : code_->runs) add_run(run);
    name_waits_of_final_writes();
    return std::move(schedule_);
  }

 private:
  void assign_slots() {
    const auto is_copy = [](const Instruction& instruction) { return instruction.memory.asynchronous; };
    const int reserved = std::ranges::any_of(code_->instructions, is_copy) ? kCopySlots : 0;
    schedule_.copy_slots = reserved;
    schedule_.long_slots = low_bits(reserved);
    int used = 0;
    for (const Instruction& instruction : code_->instructions) {
      const bool tracked = uses_mio(instruction.op) && !instruction.outputs.empty() &&
                           !is_copy(instruction) && !has_semaphores(instruction.op);
      const int untracked = is_copy(instruction) ? Step::kCopySlot : Step::kNoSlot;
      slots_.push_back(static_cast<int8_t>(tracked ? reserved + used++ % (kMaxSlots - reserved) : untracked));
      if (!tracked) continue;
      const SlotMask bit = SlotMask{1} << slots_.back();
      for (const uint32_t output : instruction.outputs) slots_of_register_[output] |= bit;
      if (may_reach_l2(instruction)) schedule_.long_slots |= bit;
    }
    schedule_.slot_count = std::min(reserved + used, kMaxSlots);
  }

  /// No load follows a write after which the kernel runs straight to its end.
  void name_waits_of_final_writes() {
    WarpState state = WarpState::kDrain;
    for (Step& step : std::views::reverse(schedule_.steps)) {
      const auto own = std::span(code_->instructions).subspan(step.instruction);
      if (std::ranges::count(own.first(std::min<size_t>(step.instructions, own.size())), OpClass::kBranch,
                             &Instruction::op) != 0 &&
          schedule_.long_slots != 0)
        return;
      if (!step.may_reach_l2) continue;
      if (step.slot != Step::kNoSlot) return;
      step.state_when_full = std::exchange(state, WarpState::kMioThrottle);
    }
  }

  void add_run(const Run& run) {
    schedule_.first_step.push_back(static_cast<uint32_t>(schedule_.steps.size()));
    schedule_.steps.push_back({.instruction = run.count == 0 ? 0 : run.first});
    segment_ = {};
    SlotMask awaited = 0;
    const std::span<const Instruction> instructions =
        std::span(code_->instructions).subspan(run.first, run.count);
    for (uint32_t index = run.first; const Instruction& instruction : instructions) {
      SlotMask waits = 0;
      for (const uint32_t input : instruction.inputs) waits |= slots_of_register_[input] & ~awaited;
      awaited = (awaited | waits) & ~(slots_[index] < 0 ? 0 : SlotMask{1} << slots_[index]);
      add_instruction(index++, waits);
    }
    close_step();
    schedule_.steps.back().ends_run = true;
    for (const Instruction& instruction : instructions) {
      for (const uint32_t output : instruction.outputs) ready_[output] = 0;
    }
  }

  void add_instruction(uint32_t index, SlotMask waits) {
    const Instruction& instruction = code_->instructions[index];
    double operands_ready = 0;
    for (const uint32_t input : instruction.inputs) operands_ready = std::max(operands_ready, ready_[input]);
    const bool mio = uses_mio(instruction.op);
    if (mio) segment_.next_issue = std::max(segment_.next_issue, operands_ready);
    const bool leads = mio || instruction.op == OpClass::kCopyCommit || instruction.op == OpClass::kCopyWait;
    if ((segment_.instructions > 0 || schedule_.steps.back().uses_mio) &&
        (leads || waits != 0 || segment_.instructions == kMaxSegmentInstructions)) {
      close_step();
      schedule_.steps.push_back({.instruction = index});
    }
    Step& step = schedule_.steps.back();
    step.waits |= waits;
    if (instruction.op == OpClass::kCopyCommit) step.commits_copies = true;
    if (instruction.op == OpClass::kCopyWait)
      step.pending_copies = static_cast<int8_t>(instruction.parameter);
    if (mio) {
      step.instruction = index;
      step.uses_mio = true;
      step.may_reach_l2 = may_reach_l2(instruction);
      step.op = instruction.op;
      step.passes = instruction.op == OpClass::kShuffle && instruction.parameter != 0 ? 2 : 1;
      step.slot = slots_[index];
      const bool starts_run = schedule_.steps.size() == schedule_.first_step.back() + 1;
      step.follows_store = !starts_run && step.op == OpClass::kStore && step.waits == 0 &&
                           schedule_.steps.end()[-2].op == OpClass::kStore;
    }

    const bool issues = is_issued(instruction.op);
    const double result = (issues ? segment_.add(instruction, operands_ready, config_->sm) : operands_ready) +
                          latency_cycles(instruction.op, *config_);
    for (const uint32_t output : instruction.outputs) ready_[output] = result;
    if (holds_up_warp(instruction.op)) segment_.next_issue = std::max(segment_.next_issue, result);
  }

  void close_step() {
    SegmentCost& cost = schedule_.steps.back().cost;
    const double end = segment_.next_issue;
    schedule_.steps.back().instructions = static_cast<uint8_t>(segment_.instructions);
    cost.issue = clock_.cycles(segment_.instructions);
    cost.alone = clock_.cycles(end - segment_.start);
    cost.lost = clock_.cycles(segment_.lost_cycles);
    for (int pipe = 0; const double cycles : segment_.pipe_cycles)
      cost.hold(static_cast<Pipe>(pipe++), clock_.cycles(cycles));
    segment_ = {.start = end};
  }

  const KernelCode* code_;
  const GpuConfig* config_;
  Clock clock_;
  Schedule schedule_;
  std::vector<int8_t> slots_;
  std::vector<SlotMask> slots_of_register_;
  std::vector<double> ready_;
  Segment segment_;
};

}  // namespace

Schedule make_schedule(const KernelCode& code, const GpuConfig& config) {
  return ScheduleBuilder(code, config).build();
}

}  // namespace memwarp
