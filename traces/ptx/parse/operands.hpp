#pragma once

#include "traces/ptx/parse/lexer.hpp"
#include "traces/ptx/parse/module.hpp"

namespace memwarp::ptx {

/// With `in_call`, parentheses hold a list and not a constant expression.
Operand parse_operand(Lexer& lexer, bool in_call = false, int depth = 0);
uint64_t parse_integer_constant(Lexer& lexer);
/// The bits that a numeric operand stands for where `type` is expected.
uint64_t constant_bits(const Operand& operand, Type type);

}  // namespace memwarp::ptx
