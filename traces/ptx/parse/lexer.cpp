#include "traces/ptx/parse/lexer.hpp"

#include <algorithm>
#include <cctype>

#include "common/error.hpp"

namespace memwarp::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$'; }

}  // namespace

Lexer::Lexer(std::string_view text, std::string file) : rest_(text), file_(std::move(file)) { take(); }

void Lexer::advance(size_t count) {
  const std::string_view passed = rest_.substr(0, count);
  line_ += static_cast<uint32_t>(std::ranges::count(passed, '\n'));
  rest_.remove_prefix(passed.size());
}

void Lexer::skip_blanks() {
  while (true) {
    // Compilers that hand PTX over as a C string leave its terminator in files.
    advance(rest_.find_first_not_of(std::string_view(" \t\r\n\f\v\0", 7)));
    if (rest_.starts_with("//")) {
      advance(rest_.find('\n'));
    } else if (rest_.starts_with("/*")) {
      const size_t end = rest_.find("*/", 2);
      if (end == std::string_view::npos) throw InputError("{}:{}: a comment is never closed", file_, line_);
      advance(end + 2);
    } else {
      return;
    }
  }
}

size_t Lexer::word_end(size_t start) const {
  size_t end = start;
  while (true) {
    while (is_word(at_offset(end))) ++end;
    if (at_offset(end) != ':' || at_offset(end + 1) != ':') return end;
    end += 2;
  }
}

size_t Lexer::number_end() const {
  const bool decimal = at_offset(0) != '0' || std::isalpha(static_cast<unsigned char>(at_offset(1))) == 0;
  size_t end = 1;
  const auto is_exponent_sign = [&] {
    return decimal && (at_offset(end) == '-' || at_offset(end) == '+') && (at_offset(end - 1) | ' ') == 'e';
  };
  while (is_word(at_offset(end)) || at_offset(end) == '.' || is_exponent_sign()) ++end;
  return end;
}

size_t Lexer::string_end() const {
  for (size_t end = 1; end < rest_.size() && rest_[end] != '\n'; end += rest_[end] == '\\' ? 2 : 1) {
    if (rest_[end] == '"') return end + 1;
  }
  throw InputError("{}:{}: a string is never closed", file_, line_);
}

Lexeme Lexer::take() {
  const Lexeme taken = next_;
  skip_blanks();
  const auto [kind, length] = [&]() -> std::pair<Lexeme::Kind, size_t> {
    const char first = at_offset(0);
    if (rest_.empty()) return {Lexeme::Kind::kEnd, 0};
    if (is_digit(first)) return {Lexeme::Kind::kNumber, number_end()};
    if (is_word(first) || (first == '%' && is_word(at_offset(1)))) return {Lexeme::Kind::kName, word_end(1)};
    if (first == '.' && is_word(at_offset(1))) return {Lexeme::Kind::kDirective, word_end(1)};
    if (first == '"') return {Lexeme::Kind::kString, string_end()};
    return {Lexeme::Kind::kPunctuation, rest_.starts_with("<<") || rest_.starts_with(">>") ? 2 : 1};
  }();
  next_ = {kind, rest_.substr(0, length), line_};
  rest_.remove_prefix(length);
  return taken;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail_expected(fmt::format("'{}'", text));
}

std::string_view Lexer::expect(Lexeme::Kind kind, std::string_view what) {
  if (!at(kind)) fail_expected(what);
  return take().text;
}

void Lexer::skip_past(std::string_view text) {
  while (!at(text) && !at(Lexeme::Kind::kEnd)) take();
  expect(text);
}

void Lexer::fail(std::string_view cause) const { throw InputError("{}:{}: {}", file_, next_.line, cause); }

void Lexer::fail_expected(std::string_view what) const {
  constexpr size_t kShownChars = 40;
  fail(at(Lexeme::Kind::kEnd)
           ? fmt::format("expected {}, but the file ends", what)
           : fmt::format("expected {}, but found '{}'", what, next_.text.substr(0, kShownChars)));
}

}  // namespace memwarp::ptx
