#include "traces/ptx/parse/operands.hpp"

#include <fmt/core.h>

#include <bit>
#include <charconv>

#include "common/bits.hpp"
#include "common/small_float.hpp"

namespace memwarp::ptx {
namespace {

using Kind = Operand::Kind;

void limit_depth(Lexer& lexer, int depth) {
  if (depth > kMaxNesting) lexer.fail(fmt::format("an operand is nested more than {} deep", kMaxNesting));
}

Operand parse_number(Lexer& lexer) {
  if (!lexer.at(Lexeme::Kind::kNumber)) lexer.fail_expected("an operand");
  std::string_view text = lexer.peek().text;
  const auto read = [&](std::string_view digits, auto value, auto... base) {
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base...);
    if (error != std::errc{} || end != digits.data() + digits.size()) lexer.fail_expected("a number");
    lexer.take();
    return value;
  };
  if (text.ends_with('U')) text.remove_suffix(1);
  const char prefix = text.size() > 1 && text[0] == '0' ? static_cast<char>(text[1] | ' ') : '\0';
  if (prefix == 'f') return {.kind = Kind::kFloat32, .value = read(text.substr(2), uint32_t{}, 16)};
  if (prefix == 'd') return {.kind = Kind::kFloat64, .value = read(text.substr(2), uint64_t{}, 16)};
  if (prefix == 'x' || prefix == 'b') {
    return {.kind = Kind::kInteger, .value = read(text.substr(2), uint64_t{}, prefix == 'x' ? 16 : 2)};
  }
  if (text.find_first_of(".eE") != std::string_view::npos) {
    return {.kind = Kind::kFloat64, .value = std::bit_cast<uint64_t>(read(text, double{}))};
  }
  return {.kind = Kind::kInteger, .value = read(text, uint64_t{}, prefix != '\0' ? 8 : 10)};
}

Operand parse_expression(Lexer& lexer, int weakest, int depth);

Operand parse_unary(Lexer& lexer, int depth) {
  limit_depth(lexer, depth);
  if (lexer.accept("WARP_SZ")) return {.kind = Kind::kInteger, .value = kWarpSize};
  if (lexer.accept("+")) return parse_unary(lexer, depth + 1);
  if (lexer.accept("(")) {
    Operand inner = parse_expression(lexer, 1, depth + 1);
    lexer.expect(")");
    return inner;
  }
  if (!lexer.at("-") && !lexer.at("~")) return parse_number(lexer);
  const bool complement = lexer.take().text == "~";
  Operand operand = parse_unary(lexer, depth + 1);
  if (operand.kind == Kind::kInteger) {
    operand.value = complement ? ~operand.value : -operand.value;
  } else {
    operand.value ^= uint64_t{1} << (operand.kind == Kind::kFloat32 ? 31 : 63);
  }
  return operand;
}

/// Zero for a lexeme that is no binary operator.
int precedence(std::string_view text) {
  if (text == "*" || text == "/" || text == "%") return 6;
  if (text == "+" || text == "-") return 5;
  if (text == "<<" || text == ">>") return 4;
  if (text == "&") return 3;
  if (text == "^") return 2;
  return text == "|" ? 1 : 0;
}

uint64_t apply_operator(Lexer& lexer, char symbol, uint64_t left, uint64_t right) {
  if ((symbol == '/' || symbol == '%') && right == 0) lexer.fail("a constant is divided by zero");
  switch (symbol) {
    case '*':
      return left * right;
    case '/':
      return static_cast<uint64_t>(Int128{static_cast<int64_t>(left)} / static_cast<int64_t>(right));
    case '%':
      return left % right;
    case '+':
      return left + right;
    case '-':
      return left - right;
    case '<':
      return left << (right & 63);
    case '>':
      return static_cast<uint64_t>(static_cast<int64_t>(left) >> (right & 63));
    case '&':
      return left & right;
    case '^':
      return left ^ right;
    default:
      return left | right;
  }
}

Operand parse_expression(Lexer& lexer, int weakest, int depth) {
  Operand left = parse_unary(lexer, depth);
  while (precedence(lexer.peek().text) >= weakest) {
    const std::string_view symbol = lexer.take().text;
    const Operand right = parse_expression(lexer, precedence(symbol) + 1, depth + 1);
    if (left.kind != Kind::kInteger || right.kind != Kind::kInteger)
      lexer.fail("only integer constants can be combined");
    left.value = apply_operator(lexer, symbol[0], left.value, right.value);
  }
  return left;
}

Operand parse_list(Lexer& lexer, Kind kind, std::string_view closing, int depth) {
  Operand list{.kind = kind};
  if (kind == Kind::kList && lexer.accept(closing)) return list;
  do {
    list.parts.push_back(parse_operand(lexer, false, depth + 1));
  } while (lexer.accept(","));
  lexer.expect(closing);
  return list;
}

}  // namespace

uint64_t parse_integer_constant(Lexer& lexer) {
  const Operand operand = parse_expression(lexer, 1, 0);
  if (operand.kind != Kind::kInteger) lexer.fail("expected an integer");
  return operand.value;
}

Operand parse_operand(Lexer& lexer, bool in_call, int depth) {
  limit_depth(lexer, depth);
  if (lexer.accept("[")) return parse_list(lexer, Kind::kAddress, "]", depth);
  if (lexer.accept("{")) return parse_list(lexer, Kind::kList, "}", depth);
  if (in_call && lexer.accept("(")) return parse_list(lexer, Kind::kList, ")", depth);
  const bool negated = lexer.accept("!");
  if (!lexer.at(Lexeme::Kind::kName) || lexer.at("WARP_SZ")) {
    Operand constant = parse_expression(lexer, 1, depth);
    if (negated) constant.value = constant.value == 0 ? 1 : 0;
    return constant;
  }
  Operand name{.name = std::string(lexer.take().text), .negated = negated};
  while (lexer.at(Lexeme::Kind::kDirective)) name.name += lexer.take().text;
  if (lexer.at("+") || lexer.at("-")) name.value = parse_integer_constant(lexer);
  if (!lexer.accept("|")) return name;
  return {.kind = Kind::kList, .parts = {name, parse_operand(lexer, false, depth + 1)}};
}

uint64_t constant_bits(const Operand& operand, Type type) {
  const bool wants_f32 = type == Type::kF32 || (type == Type::kB32 && operand.kind == Kind::kFloat64);
  if (!wants_f32 && type != Type::kF64 && type != Type::kF16 && type != Type::kBf16) return operand.value;
  if (operand.kind == (wants_f32 ? Kind::kFloat32 : Kind::kFloat64) && bits_of(type) > 16)
    return operand.value;
  double number = std::bit_cast<double>(operand.value);
  if (operand.kind == Kind::kFloat32) number = std::bit_cast<float>(static_cast<uint32_t>(operand.value));
  if (operand.kind == Kind::kInteger) number = static_cast<double>(static_cast<int64_t>(operand.value));
  if (type == Type::kF64) return std::bit_cast<uint64_t>(number);
  if (wants_f32) return kF32.encode(number);
  return (type == Type::kF16 ? kF16 : kBf16).encode(number);
}

}  // namespace memwarp::ptx
