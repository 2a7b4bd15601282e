#include <fmt/format.h>
#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "apps/report/decision_reports.hpp"
#include "apps/report/reports.hpp"
#include "apps/report/table.hpp"
#include "hwmodels/l1/banks.hpp"

namespace memwarp {
namespace {

using Json = nlohmann::ordered_json;
constexpr int kDrawnWordBytes = 4;
/// The lanes that touch each word, by its offset.
using Words = std::map<uint64_t, std::vector<int>>;

Words words_of(const Json& view, int word_bytes) {
  Words words;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const Json& offset = view["offsets"][lane];
    for (int byte = 0; !offset.is_null() && byte < view["bytes"]; byte += word_bytes)
      words[(offset.get<uint64_t>() + byte) / word_bytes * word_bytes].push_back(lane);
  }
  return words;
}

/// Three characters: the lane, or the first of several and a plus.
std::string cell(const std::vector<int>& lanes) {
  return fmt::format("{:>2}{}", lanes.front(), lanes.size() > 1 ? '+' : ' ');
}

std::string draw_lines(const Json& view) {
  const uint64_t line_bytes = view["line_bytes"];
  const uint64_t sector_bytes = view["sector_bytes"];
  const Words words = words_of(view, kDrawnWordBytes);
  std::string text =
      "    address  lanes at each 4-byte word; | parts the sectors, and a blank one is not moved\n";
  for (auto word = words.begin(); word != words.end();) {
    const uint64_t line = word->first - word->first % line_bytes;
    text += fmt::format("  {:>9}  |", view["origin"].get<uint64_t>() + line);
    for (uint64_t sector = line; sector < line + line_bytes; sector += sector_bytes) {
      const bool is_moved = word != words.end() && word->first < sector + sector_bytes;
      for (uint64_t at = sector; at < sector + sector_bytes; at += kDrawnWordBytes)
        text += word != words.end() && word->first == at ? cell((word++)->second) : is_moved ? " . " : "   ";
      text += '|';
    }
    text += '\n';
  }
  return text;
}

std::string draw_banks(const Json& view) {
  std::vector<std::vector<std::string>> banks(view["banks"].get<size_t>());
  const int bank_bytes = view["bank_bytes"];
  size_t depth = 0;
  for (const auto& [offset, lanes] : words_of(view, bank_bytes)) {
    std::vector<std::string>& bank = banks[offset / bank_bytes % banks.size()];
    bank.push_back(cell(lanes));
    depth = std::max(depth, bank.size());
  }
  std::string text = "  lanes at each bank's words; a bank serves one word in a wavefront\n  bank  ";
  for (size_t bank = 0; bank < banks.size(); ++bank) text += fmt::format("{:>2} ", bank);
  for (size_t row = 0; row < depth; ++row) {
    text += fmt::format("\n  {:>4}  ", row == 0 ? "lane" : "");
    for (const std::vector<std::string>& bank : banks) text += row < bank.size() ? bank[row] : " . ";
  }
  return text + '\n';
}

std::string counted(int count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

std::string warp_text(const std::string& title, const Json& view) {
  const double efficiency = view["efficiency_pct"];
  const bool is_shared = view["space"] == "shared";
  const std::string cost =
      is_shared ? fmt::format("{}, {}: {:.4g}% efficient", counted(view["wavefronts"], "wavefront"),
                              counted(view["bank_conflicts"], "bank conflict"), efficiency)
                : fmt::format("{} in {}, {}: {:.4g}% of the bytes moved are used",
                              counted(view["sectors"], "sector"), counted(view["lines"], "line"),
                              counted(view["wavefronts"], "wavefront"), efficiency);
  return printable(fmt::format("{} in {} memory, {} to a lane\n1 request, {}\n\n{}", title,
                               view["space"].get<std::string>(), counted(view["bytes"], "byte"), cost,
                               is_shared ? draw_banks(view) : draw_lines(view)));
}

}  // namespace memwarp
