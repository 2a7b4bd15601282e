#include "traces/ptx/lower/unit_builder.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "traces/ptx/compile/names.hpp"
#include "traces/ptx/lower/function_builder.hpp"

namespace memwarp::ptx {
namespace {

/// Room for calls within calls, whose depth is not known. CUDA's own default is 1 KiB.
constexpr uint64_t kNestedCallBytes = 8 << 10;
constexpr uint64_t kMaxLocalBytes = 512 << 10;

bool names(const Operand& operand, const Variable& variable) {
  return operand.name == variable.name ||
         std::ranges::any_of(operand.parts, [&](const Operand& part) { return names(part, variable); });
}

bool is_mentioned(const Variable& variable, const Function& function) {
  return std::ranges::any_of(function.statements, [&](const Statement& statement) {
    return std::ranges::any_of(statement.operands,
                               [&](const Operand& operand) { return names(operand, variable); });
  });
}

}  // namespace

std::vector<uint64_t> parameter_offsets(const Function& kernel) {
  std::vector<uint64_t> offsets;
  uint64_t end = 0;
  for (const Variable& parameter : kernel.parameters) {
    offsets.push_back(round_up(end, parameter.alignment));
    end = offsets.back() + parameter.bytes;
  }
  offsets.push_back(end);
  return offsets;
}

UnitBuilder::UnitBuilder(const CompiledKernel& kernel, LoadedModule& loaded)
    : kernel_(&kernel),
      loaded_(&loaded),
      sources_(loaded.module(), kernel.source_file),
      dynamic_shared_base_(unit_.add_register({.bits = 64, .invariant = true})) {
  unit_.stack_pointer = unit_.add_register({.bits = 64, .declared = true});
}

Symbol UnitBuilder::place(const Variable& variable) {
  if (variable.space != StateSpace::kShared) {
    const Space space = variable.space == StateSpace::kConstant ? Space::kConstant : Space::kGlobal;
    return {&variable, space, kNoReg, loaded_->address_of(variable)};
  }
  if (variable.bytes == 0) {
    if (dynamic_shared_ == nullptr || variable.alignment > dynamic_shared_->alignment)
      dynamic_shared_ = &variable;
    return {&variable, Space::kShared, dynamic_shared_base_, 0};
  }
  const auto [entry, added] =
      shared_addresses_.try_emplace(&variable, round_up(static_shared_bytes_, variable.alignment));
  if (added) {
    static_shared_bytes_ = entry->second + variable.bytes;
    const std::string name = source_name(variable.name);
    shared_variables_.push_back({name.substr(name.rfind(':') + 1), entry->second, variable.bytes});
  }
  const auto place = std::ranges::find(shared_variables_, entry->second, &BufferInfo::address);
  return {&variable, Space::kShared, kNoReg, entry->second,
          static_cast<uint32_t>(place - shared_variables_.begin()) + 1};
}

size_t UnitBuilder::require(const Function& function) {
  if (std::ranges::find(functions_, &function) == functions_.end()) functions_.push_back(&function);
  return &function - loaded_->module().functions.data();
}

void UnitBuilder::decode_functions(Program& program) {
  const std::vector<Function>& all = loaded_->module().functions;
  std::vector<uint32_t> entry_by_index(all.size(), kNoBlock);
  uint64_t local_bytes = 0;
  require(*kernel_->function);
  // Its own shared variables lie in the order of their declarations.
  for (const Scope& scope : kernel_->function->scopes) {
    for (const Variable& variable : scope.variables) {
      if (variable.space == StateSpace::kShared && variable.bytes != 0 &&
          is_mentioned(variable, *kernel_->function))
        place(variable);
    }
  }
  for (uint32_t done = 0; done < functions_.size(); ++done) {
    const Function& function = *functions_[done];
    FunctionBuilder builder(*this, function, done);
    unit_.entries.push_back(builder.build());
    local_bytes += builder.frame_bytes();
    if (!function.is_kernel) entry_by_index[require(function)] = unit_.entries.back();
    for (const size_t index : loaded_->address_taken()) {
      if (all[index].has_body) require(all[index]);
    }
  }

  bool nested_calls = false;
  for (Block& block : unit_.blocks) {
    if (block.exit != Block::Exit::kCall) continue;
    block.table = entry_by_index;
    nested_calls = nested_calls || block.function != 0;
  }
  local_bytes += nested_calls ? kNestedCallBytes : 0;
  if (local_bytes > kMaxLocalBytes) {
    throw InputError("kernel '{}' needs {} bytes of local memory per thread, and the limit is {}",
                     kernel_->name, local_bytes, kMaxLocalBytes);
  }
  program.local_bytes = static_cast<uint32_t>(local_bytes);
}

void UnitBuilder::lay_out_dynamic_shared(Program& program) {
  const uint64_t alignment =
      dynamic_shared_ == nullptr ? 1 : std::max<uint64_t>(dynamic_shared_->alignment, 16);
  const uint64_t address = round_up(static_shared_bytes_, alignment);
  unit_.registers[dynamic_shared_base_].constant = address;
  if (dynamic_shared_ != nullptr)
    unit_.registers[dynamic_shared_base_].array = static_cast<uint32_t>(shared_variables_.size()) + 1;
  program.shared_variables = shared_variables_;
  if (dynamic_shared_ != nullptr)
    program.shared_variables.push_back({source_name(dynamic_shared_->name), address, 0});
}

Unit UnitBuilder::build(Program& program) {
  decode_functions(program);
  lay_out_dynamic_shared(program);
  program.code.files = sources_.files();
  program.warnings.insert(program.warnings.end(), warnings_.begin(), warnings_.end());
  return std::move(unit_);
}

}  // namespace memwarp::ptx
