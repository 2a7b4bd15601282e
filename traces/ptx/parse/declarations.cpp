#include "traces/ptx/parse/declarations.hpp"

#include <fmt/core.h>

#include <bit>

#include "traces/ptx/parse/operands.hpp"

namespace memwarp::ptx {
namespace {

constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 36;
constexpr uint64_t kMaxAlignment = 1 << 20;

std::optional<StateSpace> find_space(std::string_view directive) {
  if (directive == ".reg") return StateSpace::kRegister;
  if (directive == ".global") return StateSpace::kGlobal;
  if (directive == ".shared") return StateSpace::kShared;
  if (directive == ".local") return StateSpace::kLocal;
  if (directive == ".const") return StateSpace::kConstant;
  if (directive == ".param") return StateSpace::kParameter;
  return std::nullopt;
}

/// The space, type and attributes, which every name of the declaration shares.
Variable parse_specifiers(Lexer& lexer) {
  const auto space = find_space(lexer.peek().text);
  if (!space) lexer.fail_expected("a state space such as .param");
  lexer.take();
  Variable variable{.space = *space};
  uint64_t elements = 1;
  bool describes_pointee = false;
  while (lexer.at(Lexeme::Kind::kDirective)) {
    const std::string_view word = lexer.take().text.substr(1);
    if (const auto type = find_type(word)) {
      variable.type = *type;
    } else if (word == "align") {
      const uint64_t alignment = parse_integer_constant(lexer);
      if (!std::has_single_bit(alignment) || alignment > kMaxAlignment)
        lexer.fail("an alignment must be a power of two, at most 2^20");
      if (!describes_pointee) variable.alignment = alignment;
    } else if (word == "v2" || word == "v4") {
      elements = word[1] - '0';
    } else if (word == "ptr") {
      describes_pointee = true;
    } else if (word == "attribute") {
      lexer.skip_past(")");
    }
  }
  variable.bytes = elements * bytes_of(variable.type);
  variable.alignment = std::max(variable.alignment, variable.bytes);
  return variable;
}

void parse_name(Lexer& lexer, Variable& variable) {
  variable.name = lexer.expect(Lexeme::Kind::kName, "a name");
  if (lexer.accept("<")) {
    variable.range = parse_integer_constant(lexer);
    lexer.expect(">");
  }
  while (lexer.accept("[")) {
    variable.is_array = true;
    const uint64_t length = lexer.at("]") ? 0 : parse_integer_constant(lexer);
    if (length > kMaxVariableBytes / std::max<uint64_t>(variable.bytes, 1))
      lexer.fail("a variable is larger than 64 GiB");
    variable.bytes *= length;
    lexer.expect("]");
  }
}

void parse_initial_element(Lexer& lexer, Variable& variable) {
  const bool generic = lexer.accept("generic");
  if (generic) lexer.expect("(");
  Operand operand = parse_operand(lexer);
  if (generic) lexer.expect(")");
  if (generic && lexer.at("+")) operand.value += parse_integer_constant(lexer);
  if (operand.kind == Operand::Kind::kName) {
    if (bits_of(variable.type) != 64) lexer.fail("an address needs a 64-bit element");
    variable.relocations.push_back({variable.initial.size(), operand.name, operand.value, generic});
  }
  uint64_t bits = constant_bits(operand, variable.type);
  for (int byte = 0; byte < bytes_of(variable.type); ++byte, bits >>= 8)
    variable.initial.push_back(static_cast<uint8_t>(bits));
}

void parse_initial_value(Lexer& lexer, Variable& variable) {
  int depth = 0;
  do {
    while (lexer.accept("{")) ++depth;
    parse_initial_element(lexer, variable);
    while (depth > 0 && lexer.accept("}")) --depth;
    if (depth > 0) lexer.expect(",");
  } while (depth > 0);
  if (variable.bytes == 0) variable.bytes = variable.initial.size();
  if (variable.initial.size() > variable.bytes)
    lexer.fail(fmt::format("'{}' has more values than elements", variable.name));
}

}  // namespace

bool at_declaration(const Lexer& lexer) { return find_space(lexer.peek().text).has_value(); }

void parse_declarations(Lexer& lexer, std::vector<Variable>& variables) {
  const Variable specifiers = parse_specifiers(lexer);
  do {
    Variable& variable = variables.emplace_back(specifiers);
    parse_name(lexer, variable);
    if (lexer.accept("=")) parse_initial_value(lexer, variable);
  } while (lexer.accept(","));
  lexer.expect(";");
}

std::vector<Variable> parse_parameters(Lexer& lexer) {
  std::vector<Variable> parameters;
  if (!lexer.accept("(") || lexer.accept(")")) return parameters;
  do {
    parse_name(lexer, parameters.emplace_back(parse_specifiers(lexer)));
  } while (lexer.accept(","));
  lexer.expect(")");
  return parameters;
}

}  // namespace memwarp::ptx
