#include <algorithm>
#include <string>

#include "common/text.hpp"
#include "traces/foreign/sass.hpp"
#include "traces/ptx/sass/describe.hpp"

namespace memwarp::ptx {
namespace {

bool is_named(const SassLine& line, std::string_view names) {
  return std::ranges::count(split(names, ' '), line.name()) != 0;
}

/// The shape is written as in "DMMA.884" or "DMMA.16x8x4".
void describe_double_product(const SassLine& line, int architecture, Instruction& instruction) {
  std::string shape = split(line.opcode, '.').back();
  std::erase(shape, 'x');
  const bool is_tall = shape.starts_with("168");
  const uint64_t depth =
      parse_unsigned(shape.substr(std::min<size_t>(is_tall ? 3 : 2, shape.size()))).value_or(4);
  const auto macs = static_cast<uint32_t>((is_tall ? 16 : 8) * 8 * depth);
  instruction.op = OpClass::kTensor;
  instruction.parameter = macs * double_product_slowdown(architecture);
  instruction.operations = static_cast<uint16_t>(2 * macs / kWarpSize);
}

/// Where the class is not that of an imported trace, which has no use for these distinctions.
OpClass machine_class(const SassLine& line, OpClass imported) {
  using enum OpClass;
  if (is_named(line, "HGMMA IGMMA QGMMA BGMMA")) return kGroupTensor;
  if (is_named(line, "REDUX MATCH MOVM")) return kShuffle;
  // These take the multiplier's half of the FMA pipe. The second widens a half.
  if (line.name() == "VIADD" || (line.name() == "HADD2" && line.has("F32"))) return kIntegerMultiply;
  if (line.name() == "CS2R" && !line.has("32")) return kInteger;
  if (line.name().starts_with('U') || (imported == kFence && line.has("CTA")) ||
      is_named(
          line,
          "LDC LDCU R2UR VOTEU NOP BSSY BSYNC BREAK BMOV YIELD WARPSYNC WARPGROUP SYNCS ARRIVES FENCE CCTL "
          "ERRBAR CGAERRBAR ELECT STAS NANOSLEEP"))
    return kUniform;
  // ptxas has already moved the adds that it wants in the other pipe.
  return imported == kIntegerAdd ? kInteger : imported;
}

}  // namespace

MachineInstruction describe_opcode(const SassLine& line, int architecture) {
  MachineInstruction instruction{classify_sass(line.opcode)};
  instruction.op = machine_class(line, instruction.op);
  if (line.name() == "DMMA") describe_double_product(line, architecture, instruction);
  if (instruction.op == OpClass::kIntegerMultiply || is_named(line, "HSETP2 HSET2 DSETP"))
    instruction.operations = 0;
  if (line.name() == "REDUX" || (line.name() == "IMAD" && (line.has("WIDE") || line.has("HI"))))
    instruction.parameter = 1;
  instruction.steers =
      instruction.op == OpClass::kBranch || is_named(line, "BSSY BSYNC BREAK WARPSYNC NOP YIELD");
  instruction.reaches_memory = is_named(line, "LDC LDCU ULDC SYNCS ARRIVES STAS UTMALDG UTMASTG UBLKCP");
  instruction.may_need_retry = line.name() == "ATOMS" && line.has("CAST");
  return instruction;
}

}  // namespace memwarp::ptx
