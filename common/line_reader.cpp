#include "common/line_reader.hpp"

#include <utility>

#include "common/error.hpp"

namespace memwarp {

std::string_view TextPieces::next() {
  std::string_view piece;
  // A mark, or a part of a character, decodes to nothing.
  for (size_t count = 1; piece.empty() && count != 0;) {
    count = source_(buffer_);
    piece = decoder_.decode({buffer_.data(), count});
  }
  return piece;
}

LineReader::LineReader(std::string name, ByteSource source)
    : path_(std::move(name)), text_(std::move(source)) {}

void LineReader::fail(std::string_view cause) const {
  throw InputError("{}:{}: {}", path_, std::max<uint64_t>(number_, 1), cause);
}

bool LineReader::refill() {
  try {
    left_ = text_.next();
  } catch (const InputError& error) {
    fail(error.what());
  }
  is_plain_ = left_.find('\r') == std::string_view::npos;
  return !left_.empty();
}

int LineReader::next_byte() {
  if (left_.empty() && !refill()) return -1;
  const auto byte = static_cast<unsigned char>(left_.front());
  left_.remove_prefix(1);
  return byte;
}

bool LineReader::assemble_line() {
  line_.clear();
  int character = next_byte();
  if (std::exchange(after_carriage_return_, false) && character == '\n') character = next_byte();
  if (character < 0) return false;
  for (++number_; character >= 0 && character != '\n' && character != '\r'; character = next_byte()) {
    if (line_.size() == kMaxLineBytes) fail("the line is longer than 64 KiB");
    line_.push_back(static_cast<char>(character));
  }
  after_carriage_return_ = character == '\r';
  return true;
}

}  // namespace memwarp
