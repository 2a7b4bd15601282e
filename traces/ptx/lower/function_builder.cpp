#include "traces/ptx/lower/function_builder.hpp"

#include <fmt/core.h>

#include "common/text.hpp"
#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/instructions/opcodes.hpp"

namespace memwarp::ptx {
namespace {

bool declares_register(const Variable& variable, std::string_view name) {
  if (variable.space != StateSpace::kRegister || !name.starts_with(variable.name)) return false;
  name.remove_prefix(variable.name.size());
  if (variable.range != 0) return parse_unsigned(name).value_or(variable.range) < variable.range;
  const bool is_vector = variable.bytes > static_cast<uint64_t>(bytes_of(variable.type));
  return is_vector ? name.starts_with('.') : name.empty();
}

/// The input is the stack pointer, and the offset the size of the function's frame.
void require_room_for_frame(const Op& op, Warp& warp) {
  const uint64_t size = warp.block->launch->local_bytes;
  for_each_bit(warp.lanes, [&](int lane) {
    if (read_lane<uint64_t>(warp.row(op, 0), lane) + op.offset > size)
      raise_fault(warp, lane, op.source, fmt::format("stack overflow: a thread has {} bytes of stack", size));
  });
}

}  // namespace

FunctionBuilder::FunctionBuilder(UnitBuilder& owner, const Function& function, uint32_t index)
    : owner_(&owner),
      function_(&function),
      index_(index),
      carry_flag_(owner.unit().add_register({.bits = 1, .declared = true})) {
  lay_out_frame();
}

Symbol FunctionBuilder::frame_slot(uint64_t offset) const {
  return {nullptr, Space::kLocal, function_->is_kernel ? kNoReg : owner_->unit().stack_pointer, offset};
}

void FunctionBuilder::lay_out_frame() {
  const auto add_to_frame = [&](const Variable& variable) {
    const uint64_t offset = round_up(frame_bytes_, variable.alignment);
    own_symbols_[&variable] = frame_slot(offset);
    own_symbols_[&variable].variable = &variable;
    frame_bytes_ = round_up(offset + variable.bytes, kFrameAlignment);
  };
  for (const Variable& result : function_->results) add_to_frame(result);
  const std::vector<uint64_t> offsets = parameter_offsets(*function_);
  for (size_t index = 0; index < function_->parameters.size(); ++index) {
    const Variable& parameter = function_->parameters[index];
    if (function_->is_kernel) {
      own_symbols_[&parameter] = {&parameter, Space::kConstant, kNoReg, kParameterOffset + offsets[index]};
    } else {
      add_to_frame(parameter);
    }
  }
  for (const Scope& scope : function_->scopes) {
    for (const Variable& variable : scope.variables) {
      if (variable.space == StateSpace::kLocal || variable.space == StateSpace::kParameter)
        add_to_frame(variable);
    }
  }
}

std::vector<const Scope*> FunctionBuilder::enclosing(size_t scope) const {
  std::vector<const Scope*> scopes;
  for (std::optional<size_t> at = scope; at; at = scopes.back()->parent)
    scopes.push_back(&function_->scopes[*at]);
  return scopes;
}

std::optional<Reg> FunctionBuilder::find_register(const std::string& name, size_t scope) {
  for (const Scope* candidate : enclosing(scope)) {
    for (const Variable& variable : candidate->variables) {
      if (!declares_register(variable, name) || bits_of(variable.type) > 64) continue;
      const auto [entry, added] = registers_.try_emplace({candidate, name});
      if (added)
        entry->second = owner_->unit().add_register({.bits = bits_of(variable.type), .declared = true});
      return entry->second;
    }
  }
  return std::nullopt;
}

std::optional<Symbol> FunctionBuilder::find_symbol(const std::string& name, size_t scope) {
  std::vector<const std::vector<Variable>*> lists;
  for (const Scope* candidate : enclosing(scope)) lists.push_back(&candidate->variables);
  lists.insert(lists.end(),
               {&function_->parameters, &function_->results, &owner_->loaded().module().variables});
  for (const std::vector<Variable>* list : lists) {
    for (const Variable& variable : *list) {
      if (variable.name != name || variable.space == StateSpace::kRegister) continue;
      const auto own = own_symbols_.find(&variable);
      return own != own_symbols_.end() ? own->second : owner_->place(variable);
    }
  }
  return std::nullopt;
}

std::optional<uint32_t> FunctionBuilder::find_label(const std::string& name, size_t scope) const {
  for (const Scope* candidate : enclosing(scope)) {
    if (const auto label = candidate->labels.find(name); label != candidate->labels.end())
      return labelled_blocks_.at(label->second);
  }
  return std::nullopt;
}

const std::vector<std::string>* FunctionBuilder::find_branch_targets(const std::string& name,
                                                                     size_t scope) const {
  for (const Scope* candidate : enclosing(scope)) {
    if (const auto list = candidate->branch_targets.find(name); list != candidate->branch_targets.end())
      return &list->second;
  }
  return nullptr;
}

uint32_t FunctionBuilder::add_block() {
  std::vector<Block>& blocks = owner_->unit().blocks;
  blocks.push_back({.function = index_});
  return static_cast<uint32_t>(blocks.size() - 1);
}

uint32_t FunctionBuilder::build() {
  const uint32_t entry = current_ = add_block();
  for (const Scope& scope : function_->scopes) {
    for (const auto& [name, statement] : scope.labels) labelled_blocks_[statement] = kNoBlock;
  }
  for (auto& [statement, block] : labelled_blocks_) block = add_block();

  const std::vector<Statement>& statements = function_->statements;
  if (!function_->is_kernel && !statements.empty()) {
    current().nodes.push_back({.handler = require_room_for_frame,
                               .inputs = {owner_->unit().stack_pointer},
                               .effect = Effect::kOrdered,
                               .offset = static_cast<int64_t>(frame_bytes_),
                               .source = owner_->sources().locate(statements.front())});
  }
  // Running off the end returns.
  Statement last{.opcode = "ret"};
  if (!statements.empty())
    last.ptx_line = statements.back().ptx_line, last.location = statements.back().location;
  for (size_t index = 0; index <= statements.size(); ++index) {
    if (const auto label = labelled_blocks_.find(index); label != labelled_blocks_.end()) {
      current().next = label->second;
      current_ = label->second;
    }
    decode_statement(*this, index < statements.size() ? statements[index] : last);
  }
  current().exit = Block::Exit::kEnd;
  return entry;
}

}  // namespace memwarp::ptx
