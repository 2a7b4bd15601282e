#include "traces/ptx/lower/lower.hpp"

#include "traces/ptx/lower/unit_builder.hpp"
#include "traces/ptx/passes/passes.hpp"

namespace memwarp::ptx {

std::unique_ptr<Program> lower(const CompiledKernel& kernel, LoadedModule& module) {
  auto program = std::make_unique<Program>();
  Unit unit = UnitBuilder(kernel, module).build(*program);
  simplify_control_flow(unit);
  order_blocks(unit);
  fold(unit, kParameterOffset + parameter_offsets(*kernel.function).back());
  merge_shared_accesses(unit);
  fuse(unit);
  hoist_loads(unit, kernel.resources.registers);
  add_spills(unit, kernel.resources, *program);
  link_calls(unit);
  emit(unit, *program);
  return program;
}

}  // namespace memwarp::ptx
