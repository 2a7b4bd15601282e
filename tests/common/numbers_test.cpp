#include <gtest/gtest.h>

#include <cmath>

#include "common/bits.hpp"
#include "common/half.hpp"
#include "common/small_float.hpp"
#include "common/text.hpp"

namespace memwarp {
namespace {

TEST(SmallFloat, KnownValues) {
  EXPECT_EQ(kF16.decode(0x7bff), 65504);
  EXPECT_EQ(kF16.decode(0x0001), 0x1p-24);
  EXPECT_EQ(kE4m3.decode(0x7e), 448);
  EXPECT_TRUE(std::isnan(kE4m3.decode(0x7f)));
  EXPECT_EQ(kE5m2.decode(0x7b), 57344);
  EXPECT_EQ(kF16.encode(0x1p-25), 0);
  EXPECT_EQ(kF16.encode(0x1p-25, Rounding::kNearestAway), 1);
  EXPECT_EQ(kF16.encode(-1e-30, Rounding::kDown), 0x8001);
  EXPECT_EQ(kF16.encode(1e9, Rounding::kDown), 0x7bff);
}

TEST(SmallFloat, TheFastConversionsAgreeWithTheGeneralOnes) {
  for (uint32_t bits = 0; bits <= 0xffff; ++bits) {
    ASSERT_EQ(kF32.encode(F16::widen(bits)), kF32.encode(kF16.decode(bits))) << bits;
    // Each bf16 value, the ties of both formats just above it, and their neighbours.
    for (const uint32_t low : {0U, 0xfffU, 0x1000U, 0x1001U, 0x3000U, 0x7fffU, 0x8000U, 0x8001U, 0xf000U}) {
      const auto value = std::bit_cast<float>(bits << 16 | low);
      ASSERT_EQ(F16::narrow(value), kF16.encode(value)) << value;
      ASSERT_EQ(Bf16::narrow(value), kBf16.encode(value)) << value;
    }
  }
}

TEST(Text, Sizes) {
  EXPECT_EQ(parse_bytes("72MiB"), 72 << 20);
  EXPECT_EQ(parse_bytes("1.5 kb"), 1500);
  EXPECT_EQ(parse_bytes("0x20"), 32);
  for (const char* bad : {"", "-1", "1.5", "3 parsecs", "1e30"})
    EXPECT_EQ(parse_bytes(bad), std::nullopt) << bad;
  EXPECT_EQ(format_bytes(30277632), "30.3 MB");
  EXPECT_EQ(format_exact_bytes(72 << 20), "72MiB");
  EXPECT_EQ(with_commas(65011712), "65,011,712");
}

}  // namespace
}  // namespace memwarp
