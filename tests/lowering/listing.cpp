#include "tests/lowering/listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "common/error.hpp"
#include "common/files.hpp"
#include "common/process.hpp"
#include "common/text.hpp"
#include "traces/foreign/sass.hpp"
#include "traces/ptx/compile/cuda_to_ptx.hpp"
#include "traces/ptx/lower/lower.hpp"

namespace memwarp::test {
namespace {

constexpr const char* kEnv = "/usr/bin/env";

std::string access_of(const Instruction& instruction) {
  if (instruction.op < OpClass::kLoad || instruction.op > OpClass::kAtomic) return "";
  constexpr std::array kKinds{"load", "store", "atomic"};
  constexpr std::array kSpaces{"global", "shared", "local", "constant", "generic"};
  return fmt::format("{} {} {}", kKinds[static_cast<int>(instruction.op) - static_cast<int>(OpClass::kLoad)],
                     kSpaces[static_cast<int>(instruction.memory.space)], instruction.memory.bytes);
}

std::string sass_access(const std::string& opcode, const std::string& line) {
  // What @!PT guards never runs.
  if (line.find("@!PT") != std::string::npos) return "";
  if (split(opcode, '.').front() != "LDC") return access_of(classify_sass(opcode));
  // A constant at a fixed address is only an operand, which is how an imported trace counts them all.
  if (!std::regex_search(line, std::regex(R"(\[R\d)"))) return "";
  Instruction load = classify_sass("LD" + opcode.substr(3));
  load.memory.space = Space::kConstant;
  return access_of(load);
}

}  // namespace

std::vector<std::string> kernels_of(const ptx::KernelSource& source, int architecture) {
  std::vector<std::string> names;
  const ptx::Module module = ptx::parse_module(ptx::to_ptx(source, "", architecture), source.name);
  for (const ptx::Function& function : module.functions) {
    if (function.is_kernel) names.push_back(function.name);
  }
  return names;
}

bool can_list_sass() { return run_process({kEnv, "cuobjdump", "--version"}).succeeded; }

Listing list_sass(const ptx::CompiledKernel& kernel) {
  const TemporaryFolder folder;
  write_file(folder.path() / "kernel.cubin", kernel.cubin);
  const ProcessResult dump = run_process(
      {kEnv, "cuobjdump", "-sass", "-fun", kernel.function->name, folder.path() / "kernel.cubin"});
  if (!dump.succeeded) throw InputError("cuobjdump failed: {}", dump.output);

  constexpr size_t kInstructionBytes = 16;
  static const std::regex pattern(R"(^/\*[0-9a-f]+\*/\s+((?:@\S+ )?([\w.]+).*?(?: (0x[0-9a-f]+))?) ?;)");
  Listing listing;
  size_t end = SIZE_MAX;
  for (const std::string& line : split(dump.output, '\n')) {
    std::smatch match;
    if (!std::regex_search(line, match, pattern, std::regex_constants::match_continuous)) continue;
    const std::vector<std::string> words = split(match.str(2), '.');
    const size_t target = parse_unsigned(match.str(3)).value_or(SIZE_MAX) / kInstructionBytes;
    // The kernel ends in a branch to itself, or where the rarely taken subroutines of division begin. A
    // call under a predicate is only a way out of a long loop.
    if (match.str(1).starts_with("CALL")) end = std::min(end, target);
    if (listing.size() == end || (words[0] == "BRA" && target == listing.size())) break;
    listing.push_back({match.str(1), sass_access(match.str(2), line)});
    if (words[0] == "BRA" && target < listing.size()) listing.back().loops_back_to = target;
  }
  return listing;
}

Listing list_lowered(const ptx::CompiledKernel& kernel) {
  DeviceMemory memory(uint64_t{1} << 32);
  ptx::LoadedModule module(kernel.module, memory);
  const auto program = ptx::lower(kernel, module);
  Listing listing;
  std::vector<size_t> starts;
  for (const ptx::CodeBlock& block : program->blocks) {
    starts.push_back(listing.size());
    const Run run = block.run ? program->code.runs[*block.run] : Run{};
    const auto instructions = std::span(program->code.instructions).subspan(run.first, run.count);
    for (const Instruction& instruction : instructions) {
      if (!is_issued(instruction.op)) continue;
      listing.push_back({fmt::format("class {} of line {}: {} <- {}", static_cast<int>(instruction.op),
                                     instruction.source.line, fmt::join(instruction.outputs, ","),
                                     fmt::join(instruction.inputs, ",")),
                         access_of(instruction)});
    }
    // A block that only waits for an mbarrier is no loop of the work: ptxas moves its retry out of line.
    const uint32_t target = std::min(block.taken, block.next);
    const bool spins = target + 1 == starts.size() &&
                       std::ranges::count(instructions, OpClass::kAwait, &Instruction::op) != 0;
    if (target < starts.size() && !spins) listing.back().loops_back_to = starts[target];
  }
  return listing;
}

std::span<const ListedInstruction> hot_loop(const Listing& listing) {
  std::span<const ListedInstruction> longest;
  size_t after_last_loop = 0;
  for (size_t index = 0; index < listing.size(); ++index) {
    const std::optional<size_t> start = listing[index].loops_back_to;
    if (!start) continue;
    if (*start >= after_last_loop && index + 1 - *start > longest.size())
      longest = std::span(listing).subspan(*start, index + 1 - *start);
    after_last_loop = index + 1;
  }
  return longest.empty() ? listing : longest;
}

std::map<std::string, int> count_accesses(std::span<const ListedInstruction> instructions) {
  std::map<std::string, int> counts;
  for (const ListedInstruction& instruction : instructions) {
    if (!instruction.access.empty()) ++counts[instruction.access];
  }
  return counts;
}

LoweringError compare_listings(const Listing& lowered, const Listing& sass) {
  const auto same_kind = [](const auto& a, const auto& b) { return a.first == b.first; };
  return {count_accesses(hot_loop(lowered)) == count_accesses(hot_loop(sass)) &&
              std::ranges::equal(count_accesses(lowered), count_accesses(sass), same_kind),
          static_cast<double>(hot_loop(lowered).size()) / static_cast<double>(hot_loop(sass).size()) - 1};
}

}  // namespace memwarp::test
