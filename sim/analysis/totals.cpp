#include "sim/analysis/totals.hpp"

namespace memwarp {

namespace {

/// A warp's share is a quarter of B, and its 16 rows of A if the instruction's space says that A is shared.
uint32_t shared_operand_bytes(const Instruction& product) {
  constexpr uint32_t kMacsPerByteOfB = 32;
  constexpr uint32_t kBytesOfA = 16 * 32;
  return product.parameter / kMacsPerByteOfB + (product.memory.space == Space::kShared ? kBytesOfA : 0);
}

void add_to_class(const Instruction& instruction, const Figures<Execution>& executed, Totals& totals) {
  Totals::ClassCounts& counts = totals.classes[instruction.op];
  counts.warp_instructions += executed[Execution::kWarps];
  counts.operations += executed[Execution::kThreads] * instruction.operations;
  if (is_matrix_product(instruction.op))
    counts.tensor_macs += executed[Execution::kWarps] * instruction.parameter;
  if (instruction.op == OpClass::kGroupTensor)
    totals.operand_bytes += executed[Execution::kWarps] * shared_operand_bytes(instruction);
}

}  // namespace

double Totals::sum(Counter counter, std::optional<OpClass> op, std::optional<Space> space) const {
  double total = 0;
  for (const auto& [kind, counts] : accesses) {
    if (op.value_or(kind.first) == kind.first && space.value_or(kind.second) == kind.second)
      total += counts[counter];
  }
  return total;
}

LaunchTotals add_up(const LaunchInfo& launch, const LaunchCounts& counts) {
  LaunchTotals totals;
  const KernelCode& code = launch.code;
  for (size_t run = 0; run < code.runs.size(); ++run) {
    if (counts.tally.runs[run][Execution::kWarps] == 0) continue;
    for (uint32_t index = code.runs[run].first; index < code.runs[run].first + code.runs[run].count;
         ++index) {
      for (Totals* part : {&totals.all, &totals.by_line[code.instructions[index].source]}) {
        if (is_issued(code.instructions[index].op)) part->executed.add(counts.tally.runs[run]);
        part->warp_time.add(counts.tally.warp_time[index]);
      }
      add_to_class(code.instructions[index], counts.tally.runs[run], totals.all);
    }
  }
  for (size_t index = 0; index < counts.sites.size(); ++index) {
    const Site& site = counts.sites[index];
    const Instruction* instruction =
        site.instruction == Site::kNone ? nullptr : &code.instructions[site.instruction];
    const std::pair kind{instruction != nullptr ? instruction->op : OpClass::kStore, site.space};
    totals.all.accesses[kind].add(counts.tally.sites[index]);
    totals.by_buffer[{site.space, site.buffer}].accesses[kind].add(counts.tally.sites[index]);
    if (instruction != nullptr)
      totals.by_line[instruction->source].accesses[kind].add(counts.tally.sites[index]);
  }
  return totals;
}

}  // namespace memwarp
