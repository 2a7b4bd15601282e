#include "traces/foreign/sass.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <vector>

#include "common/text.hpp"

namespace memwarp {
namespace {

using enum OpClass;

struct Family {
  OpClass op;
  const char* names;
  Space space = Space::kGlobal;
};

/// The first name of each is the one that is written.
constexpr std::array kFamilies = std::to_array<Family>({
    {kLoad, "LDG LDGSTS"},
    {kLoad, "LDS LDSM", Space::kShared},
    {kLoad, "LDL", Space::kLocal},
    {kLoad, "LD", Space::kGeneric},
    {kStore, "STG"},
    {kStore, "STS STSM", Space::kShared},
    {kStore, "STL", Space::kLocal},
    {kStore, "ST", Space::kGeneric},
    {kAtomic, "ATOMG RED REDG"},
    {kAtomic, "ATOMS", Space::kShared},
    {kAtomic, "ATOM", Space::kGeneric},
    {kInteger, "LOP3"},
    {kIntegerAdd, "IADD3 IADD IADD32I VIADD MOV MOV32I LEA SHL"},
    {kIntegerMultiply, "IMAD IMUL XMAD IDP"},
    {kFp16, "HFMA2 HADD2 HMUL2 HSETP2 HSET2"},
    {kFp32, "FFMA FADD FMUL FFMA32I FADD32I FMUL32I FFMA2 FADD2 FMUL2"},
    {kFp64, "DFMA DADD DMUL DSETP DMMA"},
    {kSpecial, "MUFU I2F F2I F2F FRND POPC FLO BREV"},
    {kSpecialRegister, "S2R S2UR CS2R"},
    {kBranch, "BRA EXIT BRX JMP CALL RET"},
    {kBarrier, "BAR"},
    {kFence, "MEMBAR"},
    {kShuffle, "SHFL"},
    {kCopyCommit, "LDGDEPBAR"},
    {kCopyWait, "DEPBAR"},
    {kTensor, "HMMA QMMA"},
    {kTensorNarrow, "IMMA BMMA OMMA"},
});

uint8_t width_of(const std::vector<std::string>& parts) {
  const std::map<std::string, uint8_t> widths{{"U8", 1},     {"S8", 1},     {"U16", 2},    {"S16", 2},
                                              {"64", 8},     {"U64", 8},    {"S64", 8},    {"F64", 8},
                                              {"128", 16},   {"F32x2", 8},  {"F16x4", 8},  {"BF16x4", 8},
                                              {"F32x4", 16}, {"F16x8", 16}, {"BF16x8", 16}};
  if (parts.front() == "LDSM" || parts.front() == "STSM") return 16;
  const auto named =
      std::ranges::find_if(parts, [&](const std::string& part) { return widths.contains(part); });
  return named == parts.end() ? 4 : widths.at(*named);
}

void read_hints(const std::vector<std::string>& parts, MemoryInfo& memory) {
  const auto has = [&](const char* part) { return std::ranges::count(parts, part) != 0; };
  if (has("BYPASS") || has("NA") || (has("STRONG") && !has("SM") && !has("CTA")))
    memory.l1 = CacheHint::kBypass;
  if (has("EF") || has("LU")) memory.l1 = memory.l2 = CacheHint::kEvictFirst;
  if (has("EL")) memory.l1 = CacheHint::kEvictLast;
  for (const uint16_t bytes : {64, 128, 256}) {
    if (has(fmt::format("LTC{}B", bytes).c_str())) memory.prefetch_bytes = bytes;
  }
}

int element_bits(const std::vector<std::string>& parts) {
  const std::map<std::string, int> bits{{"TF32", 32}, {"S4", 4},    {"U4", 4},
                                        {"OMMA", 4},  {"HMMA", 16}, {"BMMA", 1}};
  int found = 8;
  for (const std::string& part : parts) found = bits.contains(part) ? bits.at(part) : found;
  return found;
}

/// As for PTX's `mma`, the time goes with the bits of A. A shape such as 16816 is m, n and k run together.
void read_product(const std::vector<std::string>& parts, Instruction& instruction) {
  const auto has = [&](const char* part) { return std::ranges::count(parts, part) != 0; };
  const int bits = element_bits(parts);
  int rows = 16;
  int depth = 256 / bits;
  for (const std::string& part : parts) {
    const bool is_tall = part.starts_with("168");
    const auto k =
        is_tall || part.starts_with("88") ? parse_unsigned(part.substr(is_tall ? 3 : 2)) : std::nullopt;
    if (!k || *k == 0 || *k > 256) continue;
    rows = is_tall ? 16 : 8;
    depth = static_cast<int>(*k);
  }
  if (has("SF") || (parts.front() == "HMMA" && has("F16") && !has("F32"))) instruction.op = kTensorNarrow;
  instruction.parameter = rows * depth * bits / (has("SP") ? 4 : 2);
  instruction.operations = static_cast<uint16_t>(2 * rows * 8 * depth / kWarpSize);
}

}  // namespace

Instruction classify_sass(std::string_view opcode) {
  const std::vector<std::string> parts = split(opcode, '.');
  const auto* family = std::ranges::find_if(kFamilies, [&](const Family& one) {
    return std::ranges::count(split(one.names, ' '), parts.front()) != 0;
  });
  Instruction instruction{family == kFamilies.end() ? kInteger : family->op};
  if (has_addresses(instruction.op)) {
    instruction.memory = {family->space, width_of(parts)};
    read_hints(parts, instruction.memory);
  } else if (instruction.op == kTensor || instruction.op == kTensorNarrow) {
    read_product(parts, instruction);
  } else if (instruction.op >= kFp16 && instruction.op <= kFp64) {
    const bool is_pair = instruction.op == kFp16 || parts.front().ends_with('2');
    instruction.operations = (opcode.find("FMA") != std::string_view::npos ? 2 : 1) * (is_pair ? 2 : 1);
  }
  return instruction;
}

LaneMask addressing_lanes(std::string_view opcode) {
  if (!opcode.starts_with("LDSM") && !opcode.starts_with("STSM")) return kAllLanes;
  const std::vector<std::string> parts = split(opcode, '.');
  if (std::ranges::count(parts, "4") != 0) return kAllLanes;
  return std::ranges::count(parts, "2") != 0 ? 0xffff : 0xff;
}

bool is_too_wide(std::string_view opcode) {
  return std::ranges::count(split(opcode, '.'), "256") != 0 && has_addresses(classify_sass(opcode).op);
}

std::string sass_opcode(const Instruction& instruction, Space space) {
  const bool is_access = has_addresses(instruction.op);
  const auto* family = std::ranges::find_if(kFamilies, [&](const Family& one) {
    return one.op == instruction.op && (!is_access || one.space == space);
  });
  // Accel-Sim serves constants with no addresses, and knows no groups of copies.
  if (family == kFamilies.end() || family->op == kCopyCommit || family->op == kCopyWait)
    return is_access ? "MOV" : "NOP";
  std::string name = split(family->names, ' ').front();
  if (instruction.op == kTensor) return name + (instruction.parameter < 2048 ? ".1688.F32" : ".16816.F32");
  if (!is_access) return name;
  constexpr std::array kWidths{".U8", ".U16", "", ".64", ".128"};
  return fmt::format(
      "{}{}{}{}", name, space == Space::kGlobal ? ".E" : "",
      kWidths.at(std::countr_zero(instruction.memory.bytes)),
      space == Space::kGlobal && instruction.memory.l1 == CacheHint::kBypass ? ".STRONG.GPU" : "");
}

}  // namespace memwarp
