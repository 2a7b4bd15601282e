#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/csv.hpp"
#include "hwmodels/compression/unit_coder.hpp"
#include "hwmodels/config/loader.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

/// Each line must get its measured size, and must come back from a code that fits in it with the header.
void expect_measured_sizes(const fs::path& file, size_t lines) {
  const Compressor& hopper = *find_compressor("hopper");
  UnitCoder coder(load_gpu("h100").compression, 32);
  const std::vector<CsvRow> rows = parse_csv(read_text_file(file, 1 << 24), file);
  ASSERT_EQ(rows.size(), lines + 1);
  for (const CsvRow& row : std::span(rows).subspan(1)) {
    SCOPED_TRACE(row.cells[0]);
    std::array<std::byte, 128> bytes{};
    for (size_t index = 0; index < bytes.size(); ++index)
      bytes[index] = static_cast<std::byte>(std::stoi(row.cells[2].substr(2 * index, 2), nullptr, 16));
    const int sectors = std::stoi(row.cells[1]);
    ASSERT_EQ(coder.sectors(bytes), sectors);

    const auto words = std::bit_cast<std::array<uint32_t, 32>>(bytes);
    BitWriter code;
    ASSERT_TRUE(hopper.encode(words, code));
    require_lossless(hopper, words, code);
    ASSERT_TRUE(sectors == 4 || kUnitHeaderBits - hopper.mode_bits + code.bits() <= size_t{256} * sectors);
  }
}

TEST(HopperCompressor, GivesTheMeasuredSizesOfASample) {
  expect_measured_sizes(source_path("tests/hwmodels/data/hopper-lines.csv"), 169);
}

TEST(HopperCompressor, GivesEveryMeasuredSize) {
  const fs::path file = source_path("../shared/h100/compressor/lines.csv");
  if (!fs::exists(file)) GTEST_SKIP() << "needs " << file;
  expect_measured_sizes(file, 7821);
}

}  // namespace
}  // namespace memwarp::test
