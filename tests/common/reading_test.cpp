#include <optional>
#include <string>

#include "common/csv.hpp"
#include "common/error.hpp"
#include "common/line_reader.hpp"
#include "common/number_reader.hpp"
#include "common/text_decoder.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

TEST(NumberReader, ReadsWhatTellsItsOwnStyle) {
  const NumberReader numbers;
  for (const char* text : {"1234.5", "1234,5", "1,234.5", "1.234,5", "1'234.5", "1 234,5", "1\u202f234,5",
                           "1,2345E+3", "1234.500"})
    EXPECT_EQ(numbers.read(text), 1234.5) << text;
  EXPECT_EQ(numbers.read("1.234.567"), 1234567);
  EXPECT_EQ(numbers.read("-12,34,567"), -1234567);
  EXPECT_EQ(numbers.read("0,125"), 0.125);
  for (const char* text : {"", "n/a", "1.2.3", "1,23,4", "(32, 1, 1)", "1,234,5", "12 5"}) {
    EXPECT_EQ(numbers.read(text), std::nullopt) << text;
    EXPECT_FALSE(numbers.is_ambiguous(text)) << text;
  }
}

TEST(NumberReader, TheRestOfTheFileSettlesThreeDigitsOrNothingDoes) {
  NumberReader numbers;
  numbers.observe("12.512");
  EXPECT_TRUE(numbers.is_ambiguous("12.512"));
  numbers.observe("8,192", true);
  EXPECT_EQ(numbers.read("12.512"), 12.512);
  numbers.observe("0,5");
  EXPECT_EQ(numbers.read("12.512"), 12512);
  numbers.observe("0.5");
  EXPECT_TRUE(numbers.is_ambiguous("12.512"));
  EXPECT_EQ(numbers.read("12.512"), std::nullopt);
}

TEST(Csv, ASpreadsheetsErrorIsNoComment) {
  for (const char* line : {"#REF!,0", "#N/A", "#NV", "#NAME?;1", "#DIV/0!", "#WERT!\t4", "#####,4", "#N/D,4"})
    EXPECT_FALSE(is_csv_comment(line)) << line;
  for (const char* line : {"#", "# Look out!", "#note", "#0,0,4096", "########", "#TODO,,,", " # a, b"})
    EXPECT_TRUE(is_csv_comment(line)) << line;
}

TEST(Csv, ATitleAboveTheHeaderIsPassedOver) {
  EXPECT_EQ(table_with("sep=;\r\nMy GPU, measured\r\n\"GPU\";x\r\na40;1", "gpu"), "\n\n\"GPU\";x\r\na40;1");
  EXPECT_EQ(table_with("gpus,x\n", "gpu"), "");
}

TEST(LineReader, RefusesPackedTextThatFailsItsChecksum) {
  const Sandbox sandbox;
  sandbox.write("f", "1 2 3\n");
  std::string packed = sandbox.shell("gzip <f").out;
  constexpr size_t kTrailerBytes = 8;  // The checksum, then the length.
  packed.at(packed.size() - kTrailerBytes) ^= 1;
  LineReader lines(sandbox.write("f.gz", packed));
  EXPECT_THAT(error_of<InputError>([&] {
                while (lines.next()) {
                }
              }),
              testing::HasSubstr("the gzip data is damaged"));
}

TEST(Encoding, Utf16KeepsEveryCharacterHoweverItIsCut) {
  const std::string wide("\xfe\xff\0a\0\xb5\xd8\x3d\xde\0", 10);
  const std::string expected = "a\u00b5\U0001f600";
  const Sandbox sandbox;
  EXPECT_EQ(read_text_file(sandbox.write("f", wide), 99), expected);
  TextDecoder decoder;
  std::string text;
  for (size_t at = 0; at < wide.size(); at += 3) text += decoder.decode(wide.substr(at, 3));
  EXPECT_EQ(text, expected);
  EXPECT_THAT(error_of<InputError>([&] { read_text_file(sandbox.write("f", wide.substr(0, 9)), 99); }),
              testing::EndsWith("f: the UTF-16 text is damaged or truncated"));
}

TEST(Encoding, AMarkIsDroppedFromTextAndKeptInBytes) {
  const Sandbox sandbox;
  for (const std::string& saved : {std::string("\xef\xbb\xbfx\n"), std::string("\xff\xfex\0\n\0", 6)}) {
    const fs::path path = sandbox.write("f", saved);
    EXPECT_EQ(read_file(path, 99), saved);
    EXPECT_EQ(read_text_file(path, 99), "x\n");
    LineReader lines(path);
    EXPECT_EQ(lines.next(), "x");
    EXPECT_EQ(lines.next(), std::nullopt);
  }
}

}  // namespace
}  // namespace memwarp::test
