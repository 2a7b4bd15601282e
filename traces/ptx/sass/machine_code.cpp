#include "traces/ptx/sass/machine_code.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "common/error.hpp"
#include "traces/ptx/sass/describe.hpp"

namespace memwarp::ptx {
namespace {

bool is_local_label(std::string_view label) { return label.starts_with(".L"); }
/// One of ptxas's own, and no function of the PTX.
bool is_subroutine(std::string_view label) { return label.find("$__cuda_") != std::string_view::npos; }

bool calls_subroutine(const SassLine& line) {
  return line.name() == "CALL" && !line.targets.empty() && is_subroutine(line.targets.front());
}

/// Division, reciprocals and square roots leave unusual operands to these.
bool calls_slow_path(const SassLine& line) {
  return calls_subroutine(line) && (line.targets.front().find("path") != std::string_view::npos ||
                                    line.targets.front().ends_with("_full"));
}

/// A call of a local label is the way out of a loop that is too long for a branch.
bool is_jump(const SassLine& line) {
  if (line.name() == "CALL") return !line.targets.empty() && is_local_label(line.targets.front());
  return line.name() == "BRA" || line.name() == "BRX" || line.name() == "BRXU" || line.name() == "JMP" ||
         line.name() == "EXIT" || line.name() == "RET";
}

class MachineCodeReader {
 public:
  MachineCodeReader(SassListing listing, int architecture)
      : listing_(std::move(listing)), architecture_(architecture), starts_{0, listing_.lines.size()} {
    for (size_t index = 0; index < listing_.lines.size(); ++index) {
      if (is_jump(listing_.lines[index])) starts_.insert(index + 1);
    }
    for (const auto& [label, index] : listing_.labels) starts_.insert(index);
  }

  MachineCode read() {
    std::map<size_t, uint32_t> block_at = reachable_starts();
    MachineCode code{.blocks = std::vector<MachineBlock>(block_at.size())};
    for (uint32_t count = 0; auto& [start, block] : block_at) block = count++;
    for (const auto& [start, block] : block_at) {
      add_instructions(start, code.blocks[block]);
      for (const size_t successor : successors(start))
        code.blocks[block_at.at(successor)].predecessors.push_back(block);
    }
    return code;
  }

 private:
  size_t end_of(size_t start) const { return *starts_.upper_bound(start); }

  size_t line_at(std::string_view label) const {
    const auto found = listing_.labels.find(label);
    return found == listing_.labels.end() ? listing_.lines.size() : found->second;
  }

  /// Warps are taken to be whole wherever ptxas has a second way for those that have diverged.
  std::vector<size_t> successors(size_t start) const {
    const SassLine& last = listing_.lines[end_of(start) - 1];
    std::vector<size_t> found;
    if (!is_jump(last) || !last.guard.empty() ||
        (last.name() == "BRA" && !last.operands.empty() && !last.has("CONV")) || last.has("DIV"))
      found.push_back(end_of(start));
    if (is_jump(last) && last.name() != "RET" && !last.has("DIV")) {
      for (const std::string_view label : last.targets) found.push_back(line_at(label));
    }
    std::erase(found, listing_.lines.size());
    return found;
  }

  std::map<size_t, uint32_t> reachable_starts() const {
    std::vector<size_t> pending{0};
    for (const auto& [label, index] : listing_.labels) {
      if (!is_local_label(label) && !is_subroutine(label) && index < listing_.lines.size())
        pending.push_back(index);
    }
    std::map<size_t, uint32_t> reached;
    while (!pending.empty()) {
      const size_t start = pending.back();
      pending.pop_back();
      if (reached.emplace(start, 0).second) std::ranges::copy(successors(start), std::back_inserter(pending));
    }
    return reached;
  }

  void add_instructions(size_t start, MachineBlock& block) {
    const std::span<const SassLine> lines = std::span(listing_.lines).subspan(start, end_of(start) - start);
    if (start > 0 && is_jump(listing_.lines[start - 1]) && std::ranges::any_of(lines, calls_slow_path))
      return;
    for (const SassLine& line : lines) {
      block.instructions.push_back(describe(line, line.ptx_line));
      if (!calls_subroutine(line)) continue;
      for (const SassLine& inner : std::span(listing_.lines).subspan(line_at(line.targets.front()))) {
        block.instructions.push_back(describe(inner, line.ptx_line));
        if (inner.name() == "RET") break;
      }
    }
  }

  MachineInstruction describe(const SassLine& line, uint32_t ptx_line) {
    const auto [known, added] = opcodes_.try_emplace(line.opcode);
    if (added) {
      known->second = describe_opcode(line, architecture_);
      known->second.opcode = static_cast<uint32_t>(opcodes_.size());
    }
    MachineInstruction instruction = known->second;
    instruction.ptx_line = ptx_line;
    describe_operands(line, instruction);
    return instruction;
  }

  SassListing listing_;
  int architecture_;
  std::set<size_t> starts_;  ///< The first line of each block, and the end of the last.
  std::map<std::string_view, MachineInstruction> opcodes_;
};

}  // namespace

MachineCode read_machine_code(std::string_view text, std::string_view symbol, int architecture) {
  SassListing listing = read_listing(text, symbol);
  if (listing.lines.empty()) throw InputError("nvdisasm lists no code of '{}'", symbol);
  MachineCode code = MachineCodeReader(std::move(listing), architecture).read();
  find_machine_loops(code);
  name_values(code);
  return code;
}

}  // namespace memwarp::ptx
