#pragma once

#include "traces/ptx/parse/lexer.hpp"
#include "traces/ptx/parse/module.hpp"

namespace memwarp::ptx {

/// Whether the next lexeme starts the declaration of a register or a variable.
bool at_declaration(const Lexer& lexer);
/// A declaration of one or more names, with its semicolon.
void parse_declarations(Lexer& lexer, std::vector<Variable>& variables);
/// A list of parameters in parentheses; empty if the next lexeme is not '('.
std::vector<Variable> parse_parameters(Lexer& lexer);

}  // namespace memwarp::ptx
