#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include "common/error.hpp"
#include "hwmodels/cache/write_back_cache.hpp"
#include "hwmodels/compression/compressed_memory.hpp"
#include "hwmodels/config/loader.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

using Words = std::vector<uint32_t>;

/// Data of the kinds that the algorithms look for, with a few words that break the pattern.
Words patterned(uint64_t seed) {
  auto next = [&, index = uint64_t{0}](uint64_t bits) mutable {
    return random_bits(seed, index++) & low_bits(bits);
  };
  Words words(size_t{8} << next(8) % 5);
  const uint64_t period = uint64_t{1} << next(2);
  const auto step = static_cast<uint32_t>(next(next(5))) << next(5);
  const uint64_t noise_bits = next(1) * next(5);
  const uint64_t zeros = next(1) * next(3);
  for (size_t index = 0; index < words.size(); ++index) {
    words[index] = index < period ? next(32) >> next(5)
                                  : words[index - period] + (seed % 3 == 0   ? 0
                                                             : seed % 3 == 1 ? step
                                                                             : -step);
  }
  for (uint32_t& word : words) word = next(3) < zeros ? 0 : word ^ next(noise_bits);
  for (uint64_t flips = next(1) * next(2); flips > 0; --flips) words[next(8) % words.size()] ^= 1U << next(5);
  return words;
}

class EachCompressor : public testing::TestWithParam<std::string> {};

TEST_P(EachCompressor, DecodesWhatItEncodes) {
  const Compressor& compressor = *find_compressor(GetParam());
  int shortened = 0;
  for (uint64_t seed = 0; seed < 20000; ++seed) {
    const Words words = patterned(seed);
    BitWriter code;
    if (!compressor.encode(words, code)) continue;
    shortened += code.bits() < 16 * words.size() ? 1 : 0;
    BitReader reader(code.words());
    Words decoded(words.size(), 0xdeadbeef);
    compressor.decode(reader, decoded);
    ASSERT_EQ(decoded, words) << "seed " << seed;
    ASSERT_EQ(reader.bits_taken(), code.bits()) << "seed " << seed;
    ASSERT_TRUE(compressor.code_bits == nullptr || compressor.code_bits(words) == code.bits())
        << "seed " << seed;
  }
  EXPECT_GT(shortened, 500);
}

INSTANTIATE_TEST_SUITE_P(All, EachCompressor, testing::ValuesIn(compressor_names()),
                         [](const auto& one) { return one.param; });

template <class WordAt>
int sectors_of(WordAt word_at, const std::vector<Assignment>& settings = {}) {
  Words words(32);
  for (uint32_t index = 0; index < words.size(); ++index) words[index] = word_at(index);
  return UnitCoder(load_gpu("h100", settings).compression, 32).sectors(std::as_bytes(std::span(words)));
}

uint32_t noise(uint32_t index) { return static_cast<uint32_t>(random_bits(1, index)); }

TEST(UnitCoder, RoundsTheBestCodeUpToAnAllowedSize) {
  EXPECT_EQ(sectors_of([](uint32_t) { return 0; }), 1);
  EXPECT_EQ(sectors_of([](uint32_t i) { return noise(i % 4); }), 1);
  EXPECT_EQ(sectors_of([](uint32_t i) { return noise(i % 8); }), 4);
  EXPECT_EQ(sectors_of([](uint32_t i) { return i % 4 == 0 ? noise(i) : 0; }), 2);
  const auto half_zero = [](uint32_t i) { return i % 2 == 0 ? noise(i) : 0; };
  EXPECT_EQ(sectors_of(half_zero), 4);
  EXPECT_EQ(sectors_of(half_zero, {{"compression.ratios", "1.33+2"}}), 3);
}

TEST(UnitCoder, TakesTheBestOfItsAlgorithms) {
  const auto ramp = [](uint32_t i) { return 0x12345678 + 3 * i; };
  const auto small = [](uint32_t i) { return noise(i) % 200 - 100; };
  EXPECT_EQ(sectors_of(ramp, {{"compression.algorithms", "repeat+zeros"}}), 4);
  EXPECT_EQ(sectors_of(ramp, {{"compression.algorithms", "bdi"}}), 2);
  EXPECT_EQ(sectors_of(ramp, {{"compression.algorithms", "BDI, bpc"}}), 1);
  EXPECT_EQ(sectors_of(small, {{"compression.algorithms", "fpc"}}), 2);
  EXPECT_EQ(sectors_of(noise, {{"compression.algorithms", "hopper+repeat+zeros+bdi+fpc+bpc"}}), 4);
}

TEST(CompressedLine, OnlyAWriteOfAWholeUnitIsCompressed) {
  // The sectors read, those written, and the size that is left.
  const auto store = [](UnitState unit, const std::vector<SectorMask>& writes, SectorMask fetched = 0) {
    CompressedLine line({&unit, 1}, 4);
    SectorMask dirty = 0;
    for (const SectorMask sectors : writes) {
      line.write(sectors, sectors);
      dirty |= sectors;
    }
    const CompressedLine::Transfer transfer = line.store_back(dirty, dirty | fetched, 0);
    return std::array{transfer.read_sectors, transfer.written_sectors, int{unit.in_dram}};
  };
  EXPECT_EQ(store({1, 2}, {0b1111}), (std::array{0, 2, 2}));
  EXPECT_EQ(store({4, 1}, {0b1111}), (std::array{0, 1, 1}));
  EXPECT_EQ(store({1, 1}, {0b0001}), (std::array{1, 4, 4}));
  EXPECT_EQ(store({1, 1}, {0b0001}, 0b1111), (std::array{0, 4, 4}));
  EXPECT_EQ(store({4, 1}, {0b0001}), (std::array{0, 1, 4}));
  EXPECT_EQ(store({4, 1}, {0b0011, 0b1100}), (std::array{0, 4, 4}));
  EXPECT_EQ(store({4, 1}, {0b0001, 0b1111}), (std::array{0, 1, 1}));
}

TEST(CompressedLine, APlainUnitReadsOnlyWhatPlainMemoryWould) {
  for (const bool has_ecc : {false, true}) {
    UnitState unit{4, 4};
    CompressedLine line({&unit, 1}, 4);
    line.write(0b0011, 0b0001);
    const Writeback writeback{.sectors = 0b0011, .incomplete = 0b0010, .present = 0b0001};
    EXPECT_EQ(line.store_back(writeback.sectors, writeback.present, writeback.to_merge(has_ecc)).read_sectors,
              has_ecc ? 1 : 0);
  }
}

TEST(CompressedMemory, ABufferOffItsAlignmentSharesItsEdgesWithZeros) {
  CompressedMemory memory(load_gpu("h100").compression, {128, 32});
  auto bytes = std::make_shared<std::vector<std::byte>>(144);
  for (size_t index = 0; index < bytes->size(); ++index)
    (*bytes)[index] = static_cast<std::byte>(noise(index) | 1);
  memory.begin_launch(1024 + 120, bytes, bytes, false);
  EXPECT_FALSE(memory.find(7));
  EXPECT_EQ(memory.find(8)->fetched_sectors(0b1000), 1);
  EXPECT_EQ(memory.find(9)->fetched_sectors(0b0111), 3);
  EXPECT_EQ(memory.find(10)->fetched_sectors(0b1111), 1);
  EXPECT_FALSE(memory.find(11));
}

TEST(CompressionConfig, TakesListsAndSwitchesAndRefusesNonsense) {
  const Sandbox sandbox;
  const GpuConfig gpu = load_gpu(sandbox.write(
      "g.yaml", "base: h100\nline_bytes: 64\ncompression: {algorithms: [bdi, fpc], granted: False}"));
  EXPECT_THAT(gpu.compression.algorithms, testing::ElementsAre("bdi", "fpc"));
  EXPECT_FALSE(gpu.compression.granted);
  EXPECT_EQ(gpu.compression.unit_bytes, 64);
  EXPECT_THAT(error_of<InputError>([] { load_gpu("h100", {{"compression.algorithms", "zip"}}); }),
              testing::HasSubstr("some of bdi, bpc"));
  EXPECT_THAT(error_of<InputError>([] { load_gpu("h100", {{"compression.unit_bytes", "256"}}); }),
              testing::HasSubstr("must not exceed line_bytes"));
}

}  // namespace

}  // namespace memwarp::test
