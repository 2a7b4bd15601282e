#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "traces/launch_info.hpp"

namespace memwarp {

/// Takes the first word off the text.
inline std::string_view take_word(std::string_view& text) {
  const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
  const auto* begin = std::ranges::find_if_not(text, is_blank);
  const auto* end = std::ranges::find_if(begin, text.end(), is_blank);
  text = {end, text.end()};
  return {begin, end};
}

/// This is several times as fast as std::from_chars in base 16, and traces are full of addresses.
inline std::optional<uint64_t> parse_hex(std::string_view text) {
  static constexpr uint8_t kNoDigit = 16;
  static constexpr auto kDigits = [] {
    std::array<uint8_t, 256> digits{};
    digits.fill(kNoDigit);
    for (uint8_t digit = 0; digit < kNoDigit; ++digit)
      digits["0123456789abcdef"[digit]] = digits["0123456789ABCDEF"[digit]] = digit;
    return digits;
  }();
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  while (text.size() > 16 && text.front() == '0') text.remove_prefix(1);
  unsigned seen = 0;
  uint64_t value = 0;
  for (const unsigned char letter : text) {
    seen |= kDigits[letter];
    value = value << 4 | kDigits[letter];
  }
  return seen < kNoDigit && !text.empty() && text.size() <= 16 ? std::optional(value) : std::nullopt;
}

/// "X,Y,Z", perhaps in parentheses.
std::optional<Dim3> parse_triple(std::string_view text);

}  // namespace memwarp
