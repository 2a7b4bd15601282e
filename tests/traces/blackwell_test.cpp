#include <fmt/format.h>
#include <cmath>

#include "common/bits.hpp"
#include "common/error.hpp"
#include "tests/support/kernel_runner.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

/// Each lane has 16 words, which are in %r0 to %r15 before and after the code.
std::vector<uint32_t> run_on_words(const std::string& code, std::vector<uint32_t> words) {
  std::string loads;
  std::string stores;
  for (int index = 0; index < 16; ++index) {
    loads += fmt::format("ld.global.b32 %r{}, [%p+{}];", index, 4 * index);
    stores += fmt::format("st.global.b32 [%p+{}], %r{};", 4 * index, index);
  }
  words.resize(size_t{16} * kWarpSize);
  KernelRunner runner;
  const Buffer& buffer = runner.buffer("words", words);
  runner.run(
      parse_kernel(
          ".version 8.7\n.target sm_120a\n.address_size 64\n"
          ".entry k(.param .u64 words) { .reg .b32 %r<17>; .reg .b64 %p, %a, %b; .reg .b16 %h; .reg .b8 %c;"
          "ld.param.u64 %p, [words]; mov.u32 %r16, %tid.x; mad.wide.u32 %p, %r16, 64, %p;" +
          loads + code + stores + "}"),
      {{1}, {kWarpSize}, {ptx::Argument::pointer(buffer)}});
  return contents<uint32_t>(buffer);
}

uint32_t on_floats(const std::string& code, const std::vector<float>& values) {
  std::vector<uint32_t> words(values.size());
  std::ranges::transform(values, words.begin(), [](float value) { return std::bit_cast<uint32_t>(value); });
  return run_on_words(code, words).front();
}

TEST(Blackwell, PairsOfFloatsAreComputedApart) {
  const auto half = [](const char* instruction, const char* result) {
    return std::bit_cast<float>(
        on_floats(fmt::format("mov.b64 %a, {{%r0, %r1}}; mov.b64 %b, {{%r2, %r3}}; {}; mov.b64 {{{}}}, %a;",
                              instruction, result),
                  {1, 1e-40F, 1e-9F, 5}));
  };
  EXPECT_EQ(half("add.rp.f32x2 %a, %a, %b", "%r0, %r1"), std::nextafter(1.0F, 2.0F));
  EXPECT_EQ(half("sub.f32x2 %a, %a, %b", "%r1, %r0"), -5);
  EXPECT_GT(half("mul.f32x2 %a, %a, %b", "%r1, %r0"), 0);
  EXPECT_EQ(half("mul.ftz.f32x2 %a, %a, %b", "%r1, %r0"), 0);
  EXPECT_EQ(half("fma.rn.f32x2 %a, %b, %b, %b", "%r1, %r0"), 30);
  EXPECT_EQ(std::bit_cast<float>(on_floats("max.f32 %r0, %r0, %r1, %r2;", {1, NAN, 3})), 3);
}

TEST(Blackwell, NarrowFloatsRoundToEvenAndSaturate) {
  const auto fp4 = [](float a, float b) {
    return on_floats("cvt.rn.satfinite.e2m1x2.f32 %c, %r0, %r1; cvt.rn.f16x2.e2m1x2 %r0, %c;", {a, b});
  };
  EXPECT_EQ(fp4(2.5F, -0.75F), 0x4000'bc00);
  EXPECT_EQ(fp4(-100, NAN), 0xc600'4600);
  const auto narrow = [](const char* form, float a, float b) {
    return on_floats(fmt::format("cvt.{}.f32 %h, %r0, %r1; cvt.u32.u16 %r0, %h;", form), {a, b});
  };
  EXPECT_EQ(narrow("rn.satfinite.e2m3x2", 9, -1.125F), 0x1f29);
  EXPECT_EQ(narrow("rn.satfinite.e3m2x2", 28, 0.0625F), 0x1f01);
  EXPECT_EQ(narrow("rz.ue8m0x2", 3, NAN), 0x80ff);
  EXPECT_EQ(narrow("rp.satfinite.ue8m0x2", 3, INFINITY), 0x81fe);
  EXPECT_EQ(run_on_words("cvt.u16.u32 %h, %r0; cvt.rn.bf16x2.ue8m0x2 %r0, %h;", {0x807f}).front(),
            0x4000'3f80);
}

TEST(Blackwell, ScalesComeFromTheLanesAndBytesThatAreSelected) {
  std::vector<uint32_t> words(size_t{16} * kWarpSize);
  const auto exponent = [](int lane, int word, int byte) {
    return static_cast<int>(random_bits(word, 4 * lane + byte) % 4);
  };
  for (int lane = 0; lane < kWarpSize; ++lane) {
    // A is 1 in the first block of columns and 3 in the second. B is 0.5.
    std::ranges::copy(
        std::array{0x22222222U, 0x22222222U, 0x55555555U, 0x55555555U, 0x11111111U, 0x11111111U},
        &words[size_t{16} * lane]);
    for (int index = 0; index < 8; ++index)
      words[size_t{16} * lane + 6 + index / 4] |=
          static_cast<uint32_t>(127 + exponent(lane, 6 + index / 4, index % 4)) << index % 4 * 8;
  }
  words = run_on_words(
      "mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0 {%r8,%r9,%r10,%r11}, "
      "{%r0,%r1,%r2,%r3}, {%r4,%r5}, {%r8,%r9,%r10,%r11}, %r6, {2, 1}, %r7, {0, 3};",
      words);
  for (int at = 0; at < 4 * kWarpSize; ++at) {
    const int lane = at / 4;
    const auto scale = [&](int block) {
      return 1 << (exponent(lane / 4 * 4 + 2 + at % 4 / 2, 6, 2 + block) +
                   exponent(4 * (lane % 4 * 2 + at % 2) + 3, 7, block));
    };
    EXPECT_EQ(std::bit_cast<float>(words[16 * lane + 8 + at % 4]), 16 * scale(0) + 48 * scale(1)) << at;
  }
}

TEST(Blackwell, FourAndSixBitsEachTakeAByte) {
  std::vector<uint32_t> words(size_t{16} * kWarpSize);
  // 1.5 in e2m1, two bits up, and -2 in e3m2.
  for (size_t at = 0; at < words.size(); ++at)
    words[at] = at % 16 < 4 ? 0x0c0c0c0c : at % 16 < 6 ? 0x30303030 : 0;
  words = run_on_words(
      "mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e3m2.f32 {%r8,%r9,%r10,%r11}, "
      "{%r0,%r1,%r2,%r3}, {%r4,%r5}, {%r8,%r9,%r10,%r11};",
      words);
  EXPECT_EQ(std::bit_cast<float>(words[8]), -96);
}

TEST(Blackwell, TensorMemoryIsRefusedByName) {
  EXPECT_THAT(error_of<InputError>([] {
                run_on_words("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%r0], 32;", {});
              }),
              testing::HasSubstr("tcgen05 and its tensor memory are not modelled"));
}

}  // namespace
}  // namespace memwarp::test
