#include "common/line_reader.hpp"

#include <utility>

#include "common/error.hpp"

namespace memwarp {

LineReader::LineReader(const fs::path& path)
    : path_(path), source_(open_bytes(path)), buffer_(kMaxLineBytes) {
  if (!refill() || (!left_.starts_with("\xfe\xff") && !left_.starts_with("\xff\xfe"))) return;
  utf16_is_big_endian_ = left_.front() == '\xfe';
  is_plain_ = false;
  left_.remove_prefix(2);
}

void LineReader::fail(std::string_view cause) const {
  throw InputError("{}:{}: {}", path_, std::max<uint64_t>(number_, 1), cause);
}

bool LineReader::refill() {
  try {
    left_ = {buffer_.data(), source_(buffer_)};
  } catch (const InputError& error) {
    fail(error.what());
  }
  is_plain_ = !utf16_is_big_endian_ && left_.find('\r') == std::string_view::npos;
  return !left_.empty();
}

int LineReader::next_byte() {
  if (left_.empty() && !refill()) return -1;
  const auto byte = static_cast<unsigned char>(left_.front());
  left_.remove_prefix(1);
  return byte;
}

int LineReader::next_character() {
  const int first = next_byte();
  if (!utf16_is_big_endian_ || first < 0) return first;
  const int second = next_byte();
  const auto [high, low] = *utf16_is_big_endian_ ? std::pair{first, second} : std::pair{second, first};
  return high == 0 && low < 0x80 ? low : '?';
}

bool LineReader::assemble_line() {
  line_.clear();
  int character = next_character();
  if (std::exchange(after_carriage_return_, false) && character == '\n') character = next_character();
  if (character < 0) return false;
  for (++number_; character >= 0 && character != '\n' && character != '\r'; character = next_character()) {
    if (line_.size() == kMaxLineBytes) fail("the line is longer than 64 KiB");
    line_.push_back(static_cast<char>(character));
  }
  after_carriage_return_ = character == '\r';
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (number_ == 1 && line_.starts_with(kByteOrderMark)) line_.erase(0, kByteOrderMark.size());
  return true;
}

}  // namespace memwarp
