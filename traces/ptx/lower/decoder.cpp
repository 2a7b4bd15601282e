#include "traces/ptx/lower/decoder.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "traces/ptx/instructions/basics.hpp"
#include "traces/ptx/instructions/special_registers.hpp"
#include "traces/ptx/parse/operands.hpp"

namespace memwarp::ptx {

Decoder::Decoder(FunctionBuilder& builder, const Statement& statement)
    : builder_(&builder),
      statement_(&statement),
      source_(builder.owner().sources().locate(statement)),
      modifiers_(statement.modifiers.begin(), statement.modifiers.end()) {}

void Decoder::unsupported(std::string_view reason) const {
  std::vector<std::string> words = statement_->modifiers;
  words.insert(words.begin(), statement_->opcode);
  throw InputError("{}: unsupported instruction '{}'{}{}", builder_->owner().sources().describe(source_),
                   join(words, "."), reason.empty() ? "" : ": ", reason);
}

void Decoder::warn(std::string_view text) {
  builder_->owner().warn(fmt::format("{}: {}", builder_->owner().sources().describe(source_), text));
}

bool Decoder::mentions(std::string_view modifier) const {
  return std::ranges::count(statement_->modifiers, modifier) != 0;
}

bool Decoder::has(std::string_view modifier) { return choose({modifier}).has_value(); }

std::optional<uint32_t> Decoder::choose(std::initializer_list<std::string_view> choices) {
  const auto found = std::ranges::find_first_of(modifiers_, choices);
  if (found == modifiers_.end()) return std::nullopt;
  const auto position = static_cast<uint32_t>(std::ranges::find(choices, *found) - choices.begin());
  modifiers_.erase(found);
  return position;
}

uint32_t Decoder::choose_one(std::initializer_list<std::string_view> choices) {
  const auto choice = choose(choices);
  if (!choice) unsupported();
  return *choice;
}

Type Decoder::type() {
  for (const std::string_view modifier : modifiers_) {
    if (const auto type = find_type(modifier); type && type != Type::kB128 && has(modifier)) return *type;
  }
  unsupported();
}

const Operand& Decoder::operand(size_t index) const {
  if (index >= operand_count()) unsupported("an operand is missing");
  return statement_->operands[index];
}

std::span<const Operand> Decoder::parts(size_t index) const {
  const Operand& whole = operand(index);
  if (whole.kind != Operand::Kind::kList) return {&whole, 1};
  if (whole.parts.empty() && opcode() != "call") unsupported("a list is empty");
  return whole.parts;
}

uint64_t Decoder::immediate(size_t index) const {
  if (operand(index).kind != Operand::Kind::kInteger) unsupported("an operand must be a constant");
  return operand(index).value;
}

uint32_t Decoder::label(const std::string& name) const {
  const auto block = builder_->find_label(name, scope());
  if (!block) unsupported(fmt::format("there is no label '{}'", name));
  return *block;
}

std::optional<Symbol> Decoder::symbol(const Operand& operand) {
  if (operand.kind != Operand::Kind::kName || builder_->find_register(operand.name, scope()))
    return std::nullopt;
  std::optional<Symbol> found = builder_->find_symbol(operand.name, scope());
  if (found) found->offset += operand.value;
  return found;
}

Reg Decoder::address_value(const Symbol& symbol, Type type) {
  if (symbol.base == kNoReg) return unit().constant(symbol.offset, bits_of(type), symbol.array);
  Reg value = symbol.base;
  if (symbol.offset != 0 || !info(value).invariant) value = add_constant(*this, value, symbol.offset);
  return bits_of(type) == 64 ? value : resize(*this, value, Type::kU64, Type::kU32);
}

/// Loads, stores and conversions may name a register that is wider than their type.
Reg Decoder::register_input(Reg reg, const Operand& operand, Type type) {
  if (operand.negated) return negate_predicate(*this, reg);
  if (operand.value != 0) reg = add_constant(*this, reg, operand.value);
  if (info(reg).is_wide() == (bits_of(type) == 64)) return reg;
  return info(reg).is_wide() ? resize(*this, reg, Type::kU64, Type::kU32)
                             : resize(*this, reg, Type::kU32, Type::kU64);
}

Reg Decoder::input(const Operand& operand, Type type) {
  if (operand.kind == Operand::Kind::kAddress || operand.kind == Operand::Kind::kList)
    unsupported("an operand must be a single value");
  if (operand.kind != Operand::Kind::kName) {
    return constant(
        type == Type::kPred ? static_cast<uint64_t>(operand.value != 0) : constant_bits(operand, type), type);
  }
  if (const auto reg = builder_->find_register(operand.name, scope()))
    return register_input(*reg, operand, type);
  if (const auto reg = read_special_register(*this, operand.name)) return register_input(*reg, operand, type);
  if (const auto variable = symbol(operand)) return address_value(*variable, type);
  LoadedModule& loaded = builder_->owner().loaded();
  const Function* function = loaded.module().find_function(operand.name);
  if (function == nullptr) unsupported(fmt::format("'{}' is not known", operand.name));
  return constant(loaded.address_of(*function), type);
}

Reg Decoder::output(const Operand& operand, Type type) {
  if (operand.name == "_") return temporary(type);
  const auto reg = builder_->find_register(operand.name, scope());
  if (!reg || (bits_of(type) == 64 && !info(*reg).is_wide()))
    unsupported(fmt::format("'{}' cannot take the result", operand.name));
  if (bits_of(type) == 64 || !info(*reg).is_wide()) return *reg;
  const Reg narrow = temporary(Type::kB32);
  widenings_.push_back({.handler = resize_handler(is_signed(type) ? Type::kS32 : Type::kU32, Type::kU64),
                        .outputs = {*reg},
                        .inputs = {narrow},
                        .cost = cost_of(OpClass::kInteger, is_signed(type) ? 1 : 0)});
  return narrow;
}

Address Decoder::address(size_t index, Space space) {
  if (operand(index).kind != Operand::Kind::kAddress || operand(index).parts.size() != 1)
    unsupported("expected an address");
  const Operand& inner = operand(index).parts.front();
  const auto offset = static_cast<int64_t>(inner.value);
  if (inner.kind == Operand::Kind::kInteger) return {constant(0, Type::kU64), offset};
  if (const auto reg = builder_->find_register(inner.name, scope())) return {*reg, offset};
  const auto variable = symbol(inner);
  if (!variable) unsupported(fmt::format("'{}' is not known", inner.name));
  const uint64_t window = space == Space::kGeneric ? window_of(variable->space) : 0;
  return {variable->base == kNoReg ? unit().constant(0, 64, variable->array) : variable->base,
          static_cast<int64_t>(variable->offset + window)};
}

Node& Decoder::emit(Node node) { return nodes_.emplace_back(std::move(node)); }

Node& Decoder::direct(Handler handler, Type result, std::initializer_list<Type> inputs, Cost cost,
                      Shape shape) {
  if (operand_count() < inputs.size() + 1) unsupported("an operand is missing");
  Node node{.handler = handler, .outputs = {output(0, result)}, .cost = std::move(cost), .shape = shape};
  for (const Type type : inputs) node.inputs.push_back(input(node.inputs.size() + 1, type));
  return emit(std::move(node));
}

Reg Decoder::compute(Handler handler, Type result, std::vector<Reg> inputs, Cost cost, uint32_t mode) {
  return emit({handler, {temporary(result)}, std::move(inputs), std::move(cost), mode}).outputs.front();
}

void Decoder::assign(const Operand& target, Type type, Reg value) {
  // Register allocation removes a copy between registers, but a constant must be loaded.
  const Cost cost = cost_of(OpClass::kIntegerAdd, info(value).invariant ? ceil_div(bits_of(type), 32) : 0);
  emit({.handler = move_handler(type),
        .outputs = {output(target, type)},
        .inputs = {value},
        .cost = cost,
        .shape = Shape::kMove});
}

void Decoder::end_block(Block ending, std::vector<Reg> inputs, Cost cost) {
  emit({.inputs = std::move(inputs), .cost = std::move(cost), .effect = Effect::kOrdered});
  ending_ = std::move(ending);
  nodes_before_ending_ = nodes_.size();
}

void Decoder::commit() {
  if (!modifiers_.empty()) unsupported();
  nodes_.insert(nodes_.end(), widenings_.begin(), widenings_.end());
  const std::optional<Operand>& guard_operand = statement_->guard;
  const Reg guard = guard_operand ? input({.name = guard_operand->name}, Type::kPred) : kNoReg;
  const bool negated = guard_operand && guard_operand->negated;
  const bool gathers_lanes = mentions("sync") && !opcode().starts_with("bar");
  unit().sources.emplace(statement_->ptx_line, source_);
  for (Node& node : nodes_) {
    node.source = source_;
    node.ptx_line = statement_->ptx_line;
    node.gathers_lanes = node.gathers_lanes || (gathers_lanes && node.effect != Effect::kNone);
  }
  if (ending_) return commit_control(guard, negated);

  for (Node& node : nodes_) {
    // Temporaries need no guard: nothing but this statement sees them.
    if (node.effect != Effect::kNone ||
        std::ranges::any_of(node.outputs, [&](Reg reg) { return info(reg).declared; })) {
      node.guard = guard;
      node.guard_negated = negated;
    }
    builder_->current().nodes.push_back(std::move(node));
  }
}

void Decoder::commit_control(Reg guard, bool negated) {
  const auto branch_on_guard = [&](uint32_t if_true, uint32_t if_false, Cost cost) {
    Block& block = builder_->current();
    block.nodes.push_back({.inputs = {guard},
                           .cost = std::move(cost),
                           .effect = Effect::kOrdered,
                           .source = source_,
                           .ptx_line = statement_->ptx_line});
    block.exit = Block::Exit::kBranch;
    block.taken = negated ? if_false : if_true;
    block.next = negated ? if_true : if_false;
  };
  const uint32_t after = builder_->add_block();
  if (guard != kNoReg && ending_->exit == Block::Exit::kJump) {
    branch_on_guard(ending_->next, after, nodes_.back().cost);
    return builder_->continue_in(after);
  }
  if (guard != kNoReg) {
    const uint32_t guarded = builder_->add_block();
    branch_on_guard(guarded, after, {});
    builder_->continue_in(guarded);
  }

  const bool comes_back = ending_->exit == Block::Exit::kCall || ending_->exit == Block::Exit::kBarrier;
  const uint32_t resumed = comes_back ? builder_->add_block() : kNoBlock;
  const auto split = nodes_.begin() + static_cast<ptrdiff_t>(nodes_before_ending_);
  Block& block = builder_->current();
  block.nodes.insert(block.nodes.end(), nodes_.begin(), split);
  block.exit = ending_->exit;
  block.table = ending_->table;
  block.next = comes_back ? resumed : ending_->next;
  if (comes_back) {
    builder_->continue_in(resumed);
    builder_->current().nodes.assign(split, nodes_.end());
    builder_->current().next = after;
  }
  builder_->continue_in(after);
}

}  // namespace memwarp::ptx
