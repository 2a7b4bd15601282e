#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "common/byte_source.hpp"
#include "common/text_decoder.hpp"

namespace memwarp {

/// A source's text in UTF-8, a piece at a time.
class TextPieces {
 public:
  static constexpr size_t kReadBytes = 1 << 16;

  explicit TextPieces(ByteSource source) : source_(std::move(source)), buffer_(kReadBytes) {}

  /// Valid until the next call. Empty at the end. Damage is an InputError that holds only the cause.
  std::string_view next();

 private:
  ByteSource source_;
  TextDecoder decoder_;
  std::vector<char> buffer_;
};

/// The lines of a text file, plain, gzipped or in xz, one at a time. It may have a byte-order mark, be in
/// UTF-16, and end its lines in any of the three ways.
class LineReader {
 public:
  static constexpr size_t kMaxLineBytes = TextPieces::kReadBytes;

  explicit LineReader(const fs::path& path) : LineReader(path, open_bytes(path)) {}
  /// `name` is for the errors.
  LineReader(std::string name, ByteSource source);

  /// Valid until the next call. Empty at the end of the file.
  std::optional<std::string_view> next() {
    const size_t end = is_plain_ && !after_carriage_return_ ? left_.find('\n') : std::string_view::npos;
    // An optional that a call returns is copied through memory, which stalls the fast path too.
    if (end == std::string_view::npos) return assemble_line() ? std::optional(assembled()) : std::nullopt;
    ++number_;
    return std::exchange(left_, left_.substr(end + 1)).substr(0, end);
  }
  uint64_t line_number() const { return number_; }
  /// Throws an InputError that names the file and the latest line.
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  bool assemble_line();
  std::string_view assembled() const { return line_; }
  bool refill();
  int next_byte();

  std::string path_;
  TextPieces text_;
  std::string_view left_;
  std::string line_;
  uint64_t number_ = 0;
  bool after_carriage_return_ = false;
  bool is_plain_ = false;  ///< Whether the buffer has no carriage return.
};

}  // namespace memwarp
