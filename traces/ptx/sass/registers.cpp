#include <algorithm>
#include <cctype>
#include <charconv>

#include "common/bits.hpp"
#include "common/text.hpp"
#include "traces/ptx/sass/describe.hpp"

// An operand names only the first of the registers that it takes. The opcode tells how many those are.
namespace memwarp::ptx {
namespace {

constexpr uint32_t kFirstUniform = 272;
constexpr uint32_t kFirstPredicate = 400;
constexpr uint32_t kFirstUniformPredicate = 416;
constexpr uint32_t kFirstScoreboard = 432;

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool is_predicate_operand(std::string_view operand) {
  return operand.size() <= 3 && (operand.starts_with("P") || operand.starts_with("UP"));
}

/// Appends the registers in an operand such as "-|R4|", "!P0" or "desc[UR4][R2.64+0x10]".
void add_registers(std::string_view operand, uint32_t words, std::vector<uint32_t>& registers) {
  const bool is_address = operand.ends_with(']');
  for (size_t at = 0; at < operand.size(); ++at) {
    if (at > 0 && is_word_character(operand[at - 1])) continue;
    const bool is_uniform = operand[at] == 'U';
    const std::string_view rest = operand.substr(at + (is_uniform ? 1 : 0));
    if (!rest.starts_with('R') && !rest.starts_with('P')) continue;
    uint32_t number = 0;
    const auto [end, error] = std::from_chars(rest.data() + 1, rest.data() + rest.size(), number);
    if (error != std::errc{}) continue;
    const bool is_predicate = rest.starts_with('P');
    const uint32_t first = number + (is_predicate ? (is_uniform ? kFirstUniformPredicate : kFirstPredicate)
                                                  : (is_uniform ? kFirstUniform : 0));
    const bool is_pair = rest.substr(end - rest.data()).starts_with(".64");
    const uint32_t count = is_predicate ? 1 : is_address ? (is_pair ? 2 : 1) : words;
    for (uint32_t reg = first; reg < std::min(first + count, kMachineRegisters); ++reg)
      registers.push_back(reg);
  }
}

/// Of the sums, A, B and the sums again.
uint32_t fragment_words(const SassLine& line, const Instruction& product, size_t operand) {
  constexpr uint32_t kMacsPerWord = 512;
  if (line.name() == "DMMA") return operand % 3 == 0 ? 4 : 2;
  const uint32_t a_words = std::clamp<uint32_t>(product.parameter / kMacsPerWord, 1, 4);
  if (operand == 1) return a_words;
  if (operand == 2) return line.has("SP") ? a_words : std::max(a_words / 2, 1U);
  const bool is_short = line.opcode.find(".88") != std::string_view::npos;
  return is_short || (line.name() == "HMMA" && product.op == OpClass::kTensorNarrow) ? 2 : 4;
}

bool is_wide_side_of_conversion(const SassLine& line, bool is_output) {
  const bool has_wide_integer = line.has("U64") || line.has("S64");
  if (line.name() == "F2I") return is_output ? has_wide_integer : line.has("F64");
  if (line.name() == "I2F") return is_output ? line.has("F64") : has_wide_integer;
  return is_output ? line.opcode.substr(line.name().size()).starts_with(".F64")
                   : line.opcode.ends_with("F64");
}

uint32_t words_of(const SassLine& line, const Instruction& instruction, size_t operand, bool is_output) {
  if (instruction.op == OpClass::kTensor || instruction.op == OpClass::kTensorNarrow)
    return operand <= 3 ? fragment_words(line, instruction, operand) : 1;
  if (line.name() == "LDSM" || line.name() == "STSM") return line.has("4") ? 4 : line.has("2") ? 2 : 1;
  if (has_addresses(instruction.op)) return std::max(instruction.memory.bytes / 4, 1);
  if (line.has("WIDE")) return is_output || operand + 1 == line.operands.size() ? 2 : 1;
  if (instruction.op == OpClass::kFp64 || line.has("64")) return 2;
  if (line.name() == "CS2R") return line.has("32") ? 1 : 2;
  return instruction.op == OpClass::kSpecial && is_wide_side_of_conversion(line, is_output) ? 2 : 1;
}

/// Results come first: a register, with predicates before or after it, or two predicates.
size_t count_outputs(const SassLine& line, const Instruction& instruction) {
  const std::vector<std::string_view>& operands = line.operands;
  if (operands.empty() || operands[0].ends_with(']') || instruction.op == OpClass::kBranch ||
      instruction.op == OpClass::kBarrier || line.name() == "WARPSYNC" || line.name() == "BREAK")
    return 0;
  if (operands.size() < 3 || line.name() == "FCHK" || operands[1].ends_with(']')) return 1;
  if (is_predicate_operand(operands[0])) return 2;
  size_t count = 1;
  while (count + 1 < operands.size() && is_predicate_operand(operands[count])) ++count;
  return count;
}

std::optional<uint32_t> stack_offset(std::string_view address) {
  constexpr std::string_view kBase = "[R1+";
  if (address == "[R1]") return 0;
  if (!address.starts_with(kBase)) return std::nullopt;
  return parse_unsigned(address.substr(kBase.size(), address.size() - kBase.size() - 1));
}

/// There are only six, so a warp often waits for more than its operands. Each stands as a register.
void add_scoreboards(const SassControl& control, MachineInstruction& instruction) {
  const auto add = [](uint32_t scoreboards, std::vector<uint32_t>& registers) {
    for_each_bit(scoreboards, [&](int number) { registers.push_back(kFirstScoreboard + number); });
  };
  add(control.awaited, instruction.inputs);
  if (!instruction.outputs.empty()) add(control.until_written, instruction.outputs);
  if (instruction.op == OpClass::kStore && instruction.memory.space == Space::kShared)
    add(control.until_read, instruction.outputs);
}

}  // namespace

void describe_operands(const SassLine& line, MachineInstruction& instruction) {
  if (line.guard == "!PT") {
    instruction = {{OpClass::kUniform}, instruction.ptx_line, instruction.opcode};
    return;
  }
  const size_t outputs = count_outputs(line, instruction);
  for (size_t index = 0; index < line.operands.size(); ++index) {
    add_registers(line.operands[index], words_of(line, instruction, index, index < outputs),
                  index < outputs ? instruction.outputs : instruction.inputs);
    if (instruction.memory.space == Space::kLocal && !instruction.offset)
      instruction.offset = stack_offset(line.operands[index]);
  }
  // Arithmetic on constants alone is ptxas's way to load one through an idle pipe.
  if (instruction.inputs.empty()) instruction.operations = 0;
  add_registers(line.guard, 1, instruction.inputs);
  add_scoreboards(line.control, instruction);
  // What a product waits for is the config's to say.
  if (!is_matrix_product(instruction.op)) instruction.stall_cycles = line.control.stall_cycles;
  instruction.is_guarded = !line.guard.empty() || (line.name() == "BRA" && !line.operands.empty());
}

}  // namespace memwarp::ptx
