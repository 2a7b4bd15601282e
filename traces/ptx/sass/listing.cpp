#include "traces/ptx/sass/listing.hpp"

#include <algorithm>
#include <string>

#include "common/text.hpp"

namespace memwarp::ptx {
namespace {

/// Removes and returns what comes before the first of `separators`, and removes that too.
std::string_view take_until(std::string_view& text, std::string_view separators) {
  const size_t end = std::min(text.find_first_of(separators), text.size());
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return taken;
}

std::string_view text_after(std::string_view text, std::string_view marker) {
  const size_t start = text.find(marker);
  return start == std::string_view::npos ? std::string_view{} : text.substr(start + marker.size());
}

/// Such as "@P0 BRA `(.L_x_1) ;". A remark in "(*" and "*)" may list an indirect branch's targets.
SassLine read_sass_line(std::string_view text, uint32_t ptx_line) {
  SassLine line{.ptx_line = ptx_line};
  if (std::string_view label = text_after(text, "`("); !label.empty())
    line.targets.push_back(take_until(label, ")"));
  std::string_view table = text_after(text, "BRANCH_TARGETS ");
  for (table = take_until(table, "\""); !table.empty();) line.targets.push_back(trim(take_until(table, ",")));

  text = trim(text.substr(0, std::min({text.find("(*"), text.find('`'), text.find(';')})));
  if (text.starts_with('@')) line.guard = take_until(text, " ").substr(1);
  line.opcode = take_until(text, " ");
  while (!trim(text).empty()) line.operands.push_back(trim(take_until(text, ",")));
  return line;
}

/// The upper half of an instruction's encoding has these from bit 41 on (Jia et al. 2018).
SassControl read_control(std::string_view upper_half) {
  const uint64_t bits = parse_unsigned(upper_half).value_or(0) >> 41;
  constexpr uint64_t kAllScoreboards = 0x3f;
  const auto named_at = [&](int shift) {
    return static_cast<uint8_t>(1U << (bits >> shift & 7) & kAllScoreboards);
  };
  return {static_cast<uint8_t>(bits & 15), named_at(5), named_at(8),
          static_cast<uint8_t>(bits >> 11 & kAllScoreboards)};
}

}  // namespace

bool SassLine::has(std::string_view modifier) const {
  for (std::string_view rest = opcode; !rest.empty();) {
    if (take_until(rest, ".") == modifier) return true;
  }
  return false;
}

SassListing read_listing(std::string_view text, std::string_view symbol) {
  SassListing listing;
  uint32_t ptx_line = 0;
  for (text = text_after(text, "\n.text." + std::string(symbol) + ":\n"); !text.empty();) {
    const std::string_view line = trim(take_until(text, "\n"));
    if (line.starts_with(".section\t") || line.starts_with(".section ")) break;
    if (line.starts_with("//##")) {
      ptx_line = static_cast<uint32_t>(parse_unsigned(text_after(line, ", line ")).value_or(ptx_line));
    } else if (line.starts_with("/* 0x") && !listing.lines.empty()) {
      std::string_view encoding = text_after(line, " ");
      listing.lines.back().control = read_control(take_until(encoding, " "));
    } else if (line.starts_with("/*")) {
      listing.lines.push_back(read_sass_line(text_after(line, "*/"), ptx_line));
    } else if (line.ends_with(':')) {
      listing.labels[line.substr(0, line.size() - 1)] = listing.lines.size();
    }
  }
  return listing;
}

}  // namespace memwarp::ptx
