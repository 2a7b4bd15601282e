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

/// How long the instruction holds its scheduler's tensor core.
double tensor_cycles(const Instruction& instruction, const SmConfig& sm) {
  if (instruction.op != OpClass::kTensor && instruction.op != OpClass::kTensorNarrow) return 0;
  return instruction.parameter * sm.schedulers /
         (instruction.op == OpClass::kTensor ? sm.tensor.macs_per_cycle : sm.tensor.narrow_macs_per_cycle);
}

/// The instructions of the step being built. Times are in cycles since the start of the run.
///
/// ptxas orders independent instructions to fill each other's latency, so a segment takes as long as its
/// longest chain, its fullest pipe or its count of instructions, whichever is most.
struct Segment {
  double start = 0;
  double last_issue = 0;
  int instructions = 0;
  double tensor_cycles = 0;
  std::array<double, kOpClassCount> count{};

  std::array<double, kPipeCount> pipe_cycles(const SmConfig& sm) const {
    const auto of = [&](OpClass op) { return count[static_cast<size_t>(op)]; };
    const auto interval = [&](double results_per_cycle) {
      return kWarpSize * sm.schedulers / results_per_cycle;
    };
    const ArithmeticTable& rate = sm.results_per_cycle;
    // ptxas moves adds to the multiplier when that evens out the pipes.
    const double alu_load = (of(OpClass::kInteger) + of(OpClass::kIntegerAdd)) * interval(rate.integer);
    const double multiplier_load =
        std::max(of(OpClass::kIntegerMultiply) * interval(rate.integer_multiply),
                 (of(OpClass::kIntegerMultiply) + of(OpClass::kFp32)) * interval(rate.fp32));
    const double moved =
        std::clamp((alu_load - multiplier_load) / (interval(rate.integer) + interval(rate.integer_multiply)),
                   0.0, of(OpClass::kIntegerAdd));
    const double multiplies = of(OpClass::kIntegerMultiply) + moved;
    return {alu_load - moved * interval(rate.integer),
            (multiplies + of(OpClass::kFp32)) * interval(rate.fp32),
            multiplies * interval(rate.integer_multiply),
            of(OpClass::kFp16) * interval(rate.fp16 / 2),
            of(OpClass::kFp64) * interval(rate.fp64) / (sm.shares_fp64() ? sm.schedulers : 1),
            of(OpClass::kSpecial) * interval(rate.special),
            tensor_cycles};
  }

  double end(const SmConfig& sm) const {
    return std::max(last_issue, start + std::max<double>(instructions, std::ranges::max(pipe_cycles(sm))));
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
    if (mio) segment_.last_issue = std::max(segment_.last_issue, operands_ready);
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
      step.slot = slots_[index];
    }

    const double issue =
        std::max(operands_ready, holds_up_warp(instruction.op) ? segment_.end(config_->sm) : segment_.start);
    const double result = issue + latency_cycles(instruction.op, *config_);
    for (const uint32_t output : instruction.outputs) ready_[output] = result;
    if (!is_issued(instruction.op)) return;
    segment_.tensor_cycles += tensor_cycles(instruction, config_->sm);
    segment_.last_issue = std::max(segment_.last_issue, holds_up_warp(instruction.op) ? result : issue + 1);
    ++segment_.instructions;
    ++segment_.count[static_cast<size_t>(instruction.op)];
  }

  void close_step() {
    SegmentCost& cost = schedule_.steps.back().cost;
    const double end = segment_.end(config_->sm);
    schedule_.steps.back().instructions = static_cast<uint8_t>(segment_.instructions);
    schedule_.instructions += segment_.instructions;
    cost.issue = clock_.cycles(segment_.instructions);
    cost.alone = clock_.cycles(end - segment_.start);
    for (int pipe = 0; const double cycles : segment_.pipe_cycles(config_->sm))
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
