#pragma once

#include <map>
#include <string>
#include <vector>

#include "traces/ptx/parse/type.hpp"

/// PTX as it is written. Names are resolved, and instructions understood, when a kernel is lowered.
namespace memwarp::ptx {

struct Operand {
  enum class Kind : uint8_t {
    kName,     ///< `name` plus `value`: a register, a variable, a label or a function.
    kInteger,  ///< `value`
    kFloat32,  ///< The bits in `value`.
    kFloat64,  ///< The bits in `value`.
    kAddress,  ///< `[parts]`
    kList,     ///< `{parts}`, `(parts)` or `part|part`
  };

  Kind kind = Kind::kName;
  std::string name;
  uint64_t value = 0;
  bool negated = false;
  std::vector<Operand> parts;
};

/// A `.loc` directive.
struct Location {
  uint32_t file = 0;
  uint32_t line = 0;
  std::optional<size_t> inlined_at;
};

struct Statement {
  std::string opcode;
  std::vector<std::string> modifiers;
  std::vector<Operand> operands;
  std::optional<Operand> guard;
  size_t scope = 0;
  uint32_t ptx_line = 0;
  std::optional<size_t> location;
};

enum class StateSpace : uint8_t { kRegister, kGlobal, kShared, kLocal, kConstant, kParameter };

struct Variable {
  /// A place in the initial value that holds another symbol's address.
  struct Relocation {
    uint64_t offset;
    std::string symbol;
    uint64_t addend;
    bool generic;
  };

  std::string name;
  StateSpace space = StateSpace::kRegister;
  Type type = Type::kB8;
  uint64_t alignment = 1;
  uint64_t bytes = 0;  ///< Zero for `name[]`.
  uint64_t range = 0;  ///< `name<range>` declares that many numbered registers.
  bool is_array = false;
  std::vector<uint8_t> initial;
  std::vector<Relocation> relocations;
};

/// What one pair of braces declares.
struct Scope {
  std::optional<size_t> parent;
  std::vector<Variable> variables;
  std::map<std::string, size_t> labels;  ///< The statement that each label stands before.
  std::map<std::string, std::vector<std::string>> branch_targets;
};

struct Function {
  std::string name;
  bool is_kernel = false;
  bool has_body = false;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  uint64_t max_threads = 0;                ///< From `.maxntid`; zero if there is none.
  std::vector<uint64_t> required_block;    ///< From `.reqntid`.
  std::vector<uint64_t> required_cluster;  ///< From `.reqnctapercluster`.
  std::vector<Scope> scopes;
  std::vector<Statement> statements;
};

struct Module {
  std::string name;  ///< Of the PTX file, for messages.
  std::string target;
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::map<uint32_t, std::string> files;
  std::vector<Location> locations;

  const Function* find_function(std::string_view function_name) const {
    for (const Function& function : functions) {
      if (function.name == function_name) return &function;
    }
    return nullptr;
  }
};

constexpr uint64_t kMaxSourceBytes = 1 << 26;
constexpr int kMaxNesting = 64;

/// A syntax error names `name` and the line.
Module parse_module(std::string_view text, const std::string& name);

}  // namespace memwarp::ptx
