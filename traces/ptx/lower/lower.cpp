#include "traces/ptx/lower/lower.hpp"

#include "traces/ptx/lower/unit_builder.hpp"
#include "traces/ptx/passes/passes.hpp"

namespace memwarp::ptx {

std::unique_ptr<Program> lower(const CompiledKernel& kernel, LoadedModule& module, bool finds_hazards) {
  auto program = std::make_unique<Program>();
  program->source_file = kernel.source_file;
  program->source_text = kernel.source_text;
  program->warnings = kernel.warnings;
  Unit unit = UnitBuilder(kernel, module).build(*program);
  if (finds_hazards) find_shared_arrays(unit);
  simplify_control_flow(unit);
  order_blocks(unit);
  const uint64_t constant_space_bytes = kParameterOffset + parameter_offsets(*kernel.function).back();
  fold(unit, constant_space_bytes);
  const MachineCode* code = kernel.machine_code.get();
  if (code != nullptr && unroll_loops(unit, *code)) {
    simplify_control_flow(unit);
    order_blocks(unit);
    fold(unit, constant_space_bytes);
  }
  merge_shared_accesses(unit);
  if (kernel.resources.registers == 0) program->estimated_registers = estimate_registers(unit);
  if (code != nullptr) {
    retry_atomics(unit, *code);
    predicate_branches(unit, *code);
  }
  split_at_warp_barriers(unit);
  link_calls(unit);
  if (finds_hazards) {
    find_written_pointers(unit);
    describe_sites(unit, *program);
    watch_sums(unit, *program);
  }
  mark_waits(unit, *program);
  if (code != nullptr) {
    adopt_machine_code(unit, *code, *program);
  } else {
    estimate_instructions(unit, *program);
  }
  emit(unit, *program);
  return program;
}

}  // namespace memwarp::ptx
