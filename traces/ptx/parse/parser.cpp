#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "traces/ptx/parse/declarations.hpp"
#include "traces/ptx/parse/module.hpp"
#include "traces/ptx/parse/operands.hpp"

namespace memwarp::ptx {
namespace {

class Parser {
 public:
  Parser(std::string_view text, const std::string& name) : lexer_(text, name), module_{.name = name} {}

  Module parse() {
    if (!lexer_.at(".version")) lexer_.fail_expected("'.version', with which PTX starts");
    while (!lexer_.at(Lexeme::Kind::kEnd)) parse_top_level();
    return std::move(module_);
  }

 private:
  using Position = std::tuple<uint32_t, uint32_t, uint32_t>;

  void parse_top_level() {
    if (at_declaration(lexer_)) return parse_declarations(lexer_, module_.variables);
    if (lexer_.at(".entry") || lexer_.at(".func")) return parse_function();
    if (lexer_.at(".file")) return parse_file();
    for (const std::string_view linkage : {".visible", ".extern", ".weak", ".common", ";"}) {
      if (lexer_.accept(linkage)) return;
    }
    if (lexer_.accept(".version")) {
      lexer_.expect(Lexeme::Kind::kNumber, "a version");
    } else if (lexer_.accept(".target")) {
      module_.target = lexer_.expect(Lexeme::Kind::kName, "a target");
      while (lexer_.accept(",")) lexer_.take();
    } else if (lexer_.accept(".address_size")) {
      if (!lexer_.accept("64")) lexer_.fail("only 64-bit addresses are supported");
    } else if (lexer_.accept(".section")) {
      lexer_.skip_past("}");
    } else if (lexer_.accept(".pragma")) {
      lexer_.skip_past(";");
    } else {
      lexer_.fail_expected("a function or a variable");
    }
  }

  uint32_t parse_small_integer() { return static_cast<uint32_t>(parse_integer_constant(lexer_)); }

  void parse_file() {
    lexer_.take();
    const uint32_t index = parse_small_integer();
    const std::string_view quoted = lexer_.expect(Lexeme::Kind::kString, "a file name");
    module_.files[index] = quoted.substr(1, quoted.size() - 2);
    while (lexer_.accept(",")) lexer_.take();
  }

  void parse_function() {
    Function function{.is_kernel = lexer_.take().text == ".entry"};
    function.results = parse_parameters(lexer_);
    function.name = lexer_.expect(Lexeme::Kind::kName, "the function's name");
    function.parameters = parse_parameters(lexer_);
    while (lexer_.at(Lexeme::Kind::kDirective) && !at_declaration(lexer_)) parse_function_directive(function);
    if (lexer_.accept("{")) {
      function.has_body = true;
      location_.reset();
      parse_scope(function, std::nullopt, 0);
    } else {
      lexer_.expect(";");
    }
    const auto [entry, added] = function_index_.emplace(function.name, module_.functions.size());
    if (added) {
      module_.functions.push_back(std::move(function));
    } else if (function.has_body) {
      module_.functions[entry->second] = std::move(function);
    }
  }

  void parse_function_directive(Function& function) {
    const std::string_view directive = lexer_.take().text;
    if (directive == ".pragma") return lexer_.skip_past(";");
    std::vector<uint64_t> values;
    while (lexer_.at(Lexeme::Kind::kNumber)) {
      values.push_back(parse_integer_constant(lexer_));
      lexer_.accept(",");
    }
    values.resize(3, 1);
    if (directive == ".maxntid") function.max_threads = values[0] * values[1] * values[2];
    if (directive == ".reqnctapercluster") function.required_cluster = values;
    if (directive == ".reqntid") function.required_block = values;
  }

  void parse_scope(Function& function, std::optional<size_t> parent, int depth) {
    if (depth > kMaxNesting) lexer_.fail(fmt::format("braces are nested more than {} deep", kMaxNesting));
    const size_t scope = function.scopes.size();
    function.scopes.push_back({.parent = parent});
    while (!lexer_.accept("}")) {
      if (lexer_.accept("{")) {
        parse_scope(function, scope, depth + 1);
      } else if (at_declaration(lexer_)) {
        parse_declarations(lexer_, function.scopes[scope].variables);
      } else if (lexer_.accept(".loc")) {
        parse_location();
      } else if (lexer_.at(".file")) {
        parse_file();
      } else if (lexer_.accept(".pragma")) {
        lexer_.skip_past(";");
      } else if (!lexer_.accept(";")) {
        parse_statement(function, scope);
      }
    }
  }

  Position parse_position() {
    const uint32_t file = parse_small_integer();
    const uint32_t line = parse_small_integer();
    return {file, line, parse_small_integer()};
  }

  void parse_location() {
    const Position position = parse_position();
    Location location{std::get<0>(position), std::get<1>(position)};
    while (lexer_.accept(",")) {
      if (!lexer_.accept("inlined_at")) {
        lexer_.expect("function_name");
        parse_operand(lexer_);
        continue;
      }
      const Position site = parse_position();
      const auto [entry, added] = latest_location_.emplace(site, module_.locations.size());
      if (added) module_.locations.push_back({std::get<0>(site), std::get<1>(site)});
      location.inlined_at = entry->second;
    }
    // Line 0 marks code that the compiler moved or made up. It stays with the line before it.
    if (location.line == 0) return;
    location_ = latest_location_[position] = module_.locations.size();
    module_.locations.push_back(location);
  }

  void parse_label(const std::string& label, Function& function, size_t scope) {
    if (lexer_.accept(".branchtargets")) {
      do {
        function.scopes[scope].branch_targets[label].emplace_back(
            lexer_.expect(Lexeme::Kind::kName, "a label"));
      } while (lexer_.accept(","));
    } else if (lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) {
      lexer_.skip_past(";");
    } else {
      function.scopes[scope].labels[label] = function.statements.size();
    }
  }

  void parse_statement(Function& function, size_t scope) {
    Statement statement{.scope = scope, .ptx_line = lexer_.peek().line, .location = location_};
    if (lexer_.accept("@")) statement.guard = parse_operand(lexer_);
    statement.opcode = lexer_.expect(Lexeme::Kind::kName, "an instruction");
    if (lexer_.accept(":")) return parse_label(statement.opcode, function, scope);
    while (lexer_.at(Lexeme::Kind::kDirective))
      statement.modifiers.emplace_back(lexer_.take().text.substr(1));
    if (!lexer_.at(";")) {
      do {
        statement.operands.push_back(parse_operand(lexer_, statement.opcode == "call"));
      } while (lexer_.accept(","));
    }
    lexer_.expect(";");
    function.statements.push_back(std::move(statement));
  }

  Lexer lexer_;
  Module module_;
  std::optional<size_t> location_;
  std::map<Position, size_t> latest_location_;
  std::map<std::string, size_t> function_index_;
};

}  // namespace

Module parse_module(std::string_view text, const std::string& name) { return Parser(text, name).parse(); }

}  // namespace memwarp::ptx
