#include "traces/ptx/sass/machine_code.hpp"

#include <fmt/format.h>

#include "common/error.hpp"
#include "common/text.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// Reads instructions and labels, one to a line, as nvdisasm would print them for a kernel.
ptx::MachineCode read_sass(std::string_view lines) {
  std::string text = "\n.text.k:\n";
  for (int number = 0; const std::string& line : split(lines, '\n')) {
    text +=
        line.ends_with(':')
            ? line + "\n"
            : fmt::format("\t//## File \".nv_debug_ptx_txt\", line {}\n  /*0000*/  {} ;\n", ++number, line);
  }
  return ptx::read_machine_code(text + "\t.section\t.text.other\n  /*0000*/  EXIT ;\n", "k", 90);
}

std::vector<uint32_t> ptx_lines_of(const ptx::MachineCode& code) {
  std::vector<uint32_t> lines;
  for (const ptx::MachineBlock& block : code.blocks) {
    for (const ptx::MachineInstruction& instruction : block.instructions)
      lines.push_back(instruction.ptx_line);
  }
  return lines;
}

TEST(MachineCode, AnOpcodeTellsThePipeAndHowManyRegistersAnOperandTakes) {
  struct Case {
    const char* text;
    OpClass op;
    size_t outputs;
    size_t inputs;
  };
  using enum OpClass;
  for (const Case& one :
       std::initializer_list<Case>{{"LDG.E.128 R4, desc[UR6][R2.64+0x10]", kLoad, 4, 3},
                                   {"@!P0 STG.E.64 desc[UR6][R2.64], R4", kStore, 0, 6},
                                   {"ATOMG.E.ADD.STRONG.GPU PT, RZ, desc[UR6][R2.64], R5", kAtomic, 0, 4},
                                   {"LDSM.16.M88.2 R4, [R2+UR4]", kLoad, 2, 2},
                                   {"@!PT LDS RZ, [RZ]", kUniform, 0, 0},
                                   {"SHFL.BFLY PT, R3, R0, 0x1, 0x1f", kShuffle, 1, 1},
                                   {"IADD3 R6, P0, R7, R8.reuse, RZ", kInteger, 2, 2},
                                   {"IMAD.WIDE.U32 R4, R15, 0x4, R4", kIntegerMultiply, 2, 3},
                                   {"ISETP.GE.AND P0, PT, R12, UR4, !P1", kInteger, 1, 3},
                                   {"HADD2.F32 R0, -RZ, R0.H1_H1", kIntegerMultiply, 1, 1},
                                   {"F2FP.F16.F32.PACK_AB R8, R27, -|R26|", kInteger, 1, 2},
                                   {"F2F.F64.F32 R4, R2", kSpecial, 2, 1},
                                   {"HMMA.16816.F32 R4, R8, R12, R4", kTensor, 4, 10},
                                   {"UIADD3 UR4, UR4, 0x20, URZ", kUniform, 1, 1},
                                   {"S2R R2, SR_TID.X", kSpecialRegister, 1, 0}}) {
    const ptx::MachineInstruction instruction = read_sass(one.text).blocks.at(0).instructions.at(0);
    EXPECT_EQ(instruction.op, one.op) << one.text;
    EXPECT_EQ(instruction.outputs.size(), one.outputs) << one.text;
    EXPECT_EQ(instruction.inputs.size(), one.inputs) << one.text;
  }
}

TEST(MachineCode, ARegisterGetsANameForEachValue) {
  const ptx::MachineCode code = read_sass(R"(LDS R0, [R9]
      FADD R1, R0, R0
      MOV R0, RZ
      .L_x_0:
      FADD R1, R0, R1
      LDS R0, [R9]
      @P0 BRA `(.L_x_0)
      EXIT)");
  const std::vector<ptx::MachineInstruction>& before = code.blocks.at(0).instructions;
  const std::vector<ptx::MachineInstruction>& loop = code.blocks.at(1).instructions;
  EXPECT_EQ(before[1].inputs[0], before[0].outputs[0]);
  EXPECT_NE(loop[0].inputs[0], before[0].outputs[0]);
  EXPECT_EQ(loop[0].inputs[0], before[2].outputs[0]);
  EXPECT_EQ(loop[0].inputs[0], loop[1].outputs[0]);
  EXPECT_EQ(code.blocks[1].loop_depth, 1);
  EXPECT_EQ(code.blocks[2].loop_depth, 0);
}

TEST(MachineCode, RareWaysAreLeftOutAndOtherSubroutinesStandWhereTheyAreCalled) {
  const ptx::MachineCode code = read_sass(R"(@!P0 BRA `(.L_x_0)
      CALL.REL.NOINC `($__internal_0_$__cuda_sm3x_div_rn_noftz_f32_slowpath)
      .L_x_0:
      BRA.DIV UR4, `(.L_x_1)
      CALL.REL.NOINC `($__internal_1_$__cuda_sm20_div_u64)
      EXIT
      .L_x_1:
      WARPSYNC.COLLECTIVE R0, `(.L_x_0)
      EXIT
      $__internal_0_$__cuda_sm3x_div_rn_noftz_f32_slowpath:
      RET.REL.NODEC R2 `(k)
      $__internal_1_$__cuda_sm20_div_u64:
      MUFU.RCP R4, R8
      RET.REL.NODEC R2 `(k))");
  EXPECT_THAT(ptx_lines_of(code), ElementsAre(1, 3, 4, 4, 4, 5));
}

TEST(MachineCode, OnlyAnAccessByTheStackPointerHasAnOffset) {
  const std::vector<ptx::MachineInstruction> code =
      read_sass("STL [R1+0x1c], R0\nLDL.LU R0, [R1] (*\"SpillRefill\"*)\nLDL R0, [R12+0x4]")
          .blocks.at(0)
          .instructions;
  EXPECT_EQ(code[0].offset, 0x1c);
  EXPECT_THAT(code[0].outputs, IsEmpty());
  EXPECT_EQ(code[1].offset, 0);
  EXPECT_EQ(code[2].offset, std::nullopt);
}

TEST(MachineCode, AListingWithoutTheKernelIsAnError) {
  EXPECT_THROW(ptx::read_machine_code("\n.text.kk:\n  /*0000*/  EXIT ;\n", "k", 90), InputError);
}

}  // namespace
}  // namespace memwarp::test
