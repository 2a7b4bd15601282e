#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

/// nvdisasm's text, taken apart. Everything here points into that text.
namespace memwarp::ptx {

/// How ptxas has scheduled an instruction. A scoreboard counts the unfinished instructions that name it.
struct SassControl {
  uint8_t stall_cycles = 0;  ///< Until the warp's next instruction.
  /// The rest have a bit for each scoreboard.
  uint8_t until_written = 0;  ///< It is counted there until its result has come.
  uint8_t until_read = 0;     ///< Until its operands have been read.
  uint8_t awaited = 0;
};

struct SassLine {
  std::string_view guard;   ///< Such as "!P0".
  std::string_view opcode;  ///< Such as "LDG.E.64".
  std::vector<std::string_view> operands;
  std::vector<std::string_view> targets;  ///< The labels that it names.
  uint32_t ptx_line = 0;
  SassControl control;

  /// The opcode without its modifiers.
  std::string_view name() const { return opcode.substr(0, opcode.find('.')); }
  bool has(std::string_view modifier) const;
};

/// A kernel, and after it the functions that it calls.
struct SassListing {
  std::vector<SassLine> lines;
  std::map<std::string_view, size_t> labels;  ///< The line that each stands before.
};

/// Empty if the text has no such kernel.
SassListing read_listing(std::string_view text, std::string_view symbol);

}  // namespace memwarp::ptx
