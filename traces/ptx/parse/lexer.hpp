#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace memwarp::ptx {

struct Lexeme {
  enum class Kind : uint8_t { kName, kDirective, kNumber, kString, kPunctuation, kEnd };
  Kind kind = Kind::kEnd;
  std::string_view text;  ///< A directive keeps its dot and a string its quotes.
  uint32_t line = 1;
};

/// Splits PTX into lexemes, one ahead.
class Lexer {
 public:
  Lexer(std::string_view text, std::string file);

  const Lexeme& peek() const { return next_; }
  bool at(Lexeme::Kind kind) const { return next_.kind == kind; }
  bool at(std::string_view text) const { return next_.text == text; }
  Lexeme take();
  /// Takes the next lexeme if it is `text`.
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view expect(Lexeme::Kind kind, std::string_view what);
  void skip_past(std::string_view text);

  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail_expected(std::string_view what) const;

 private:
  char at_offset(size_t offset) const { return offset < rest_.size() ? rest_[offset] : '\0'; }
  void advance(size_t count);
  void skip_blanks();
  size_t word_end(size_t start) const;
  size_t number_end() const;
  size_t string_end() const;

  std::string_view rest_;
  std::string file_;
  uint32_t line_ = 1;
  Lexeme next_;
};

}  // namespace memwarp::ptx
