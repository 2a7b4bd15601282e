#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "common/error.hpp"
#include "hwmodels/compression/unit_coder.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

using testing::HasSubstr;

bool keep_first_word(std::span<const uint32_t> words, BitWriter& code) {
  code.put(words[0], 32);
  return true;
}

void repeat_first_word(BitReader& code, std::span<uint32_t> words) {
  std::ranges::fill(words, code.take(32));
}

TEST(OwnCompressor, OneThatDoesNotDecodeIsRefused) {
  const auto error = [](const Compressor& compressor) {
    return error_of<InputError>([&] { register_compressor(compressor); });
  };
  EXPECT_THAT(error({"lossy", "", keep_first_word, repeat_first_word}),
              HasSubstr("'lossy' does not decode: word"));
  EXPECT_THAT(error({"greedy", "", keep_first_word,
                     [](BitReader& code, std::span<uint32_t> words) {
                       for (uint32_t& word : words) word = code.take(32);
                     }}),
              HasSubstr("more than the 32 bits"));
  EXPECT_THAT(error({"half", "", keep_first_word, nullptr}), HasSubstr("a decoder"));
  EXPECT_THAT(error({"Mine", "", keep_first_word, repeat_first_word}), HasSubstr("lower case"));
  EXPECT_THAT(error({"wide", "", keep_first_word, repeat_first_word, nullptr, kMaxModeBits + 1}),
              HasSubstr("mode bits"));
  EXPECT_EQ(find_compressor("lossy"), nullptr);
}

TEST(OwnCompressor, OneThatFailsOnlyOnRealDataIsStoppedThere) {
  constexpr uint32_t kRare = 0x600dcafe;
  register_compressor({"rare", "",
                       [](std::span<const uint32_t> words, BitWriter& code) {
                         return words[0] == kRare && keep_first_word(words, code);
                       },
                       repeat_first_word});
  UnitCoder coder({.algorithms = {"rare"}, .unit_bytes = 128, .ratios = {2, 4}}, 32);
  std::vector<uint32_t> words(32, kRare);
  EXPECT_EQ(coder.sectors(std::as_bytes(std::span(words))), 1);
  words[5] = 7;
  EXPECT_THAT(error_of<InputError>([&] { coder.sectors(std::as_bytes(std::span(words))); }),
              HasSubstr("word 5 of a unit is 0x7, and comes back as 0x600dcafe"));
}

}  // namespace
}  // namespace memwarp::test
