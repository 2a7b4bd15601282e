#include "traces/ptx/compile/compiler.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <map>
#include <mutex>
#include <set>

#include "common/error.hpp"
#include "common/process.hpp"
#include "common/text.hpp"
#include "traces/ptx/compile/cache.hpp"
#include "traces/ptx/compile/cuda_to_ptx.hpp"
#include "traces/ptx/compile/disassembler.hpp"
#include "traces/ptx/compile/names.hpp"
#include "traces/ptx/compile/run_tool.hpp"
#include "traces/ptx/compile/toolkit.hpp"
#include "traces/ptx/sass/machine_code.hpp"

namespace memwarp::ptx {
namespace {

constexpr uint64_t kMaxCubinBytes = 1 << 30;

/// The fault is in the PTX, and not in this computer.
class NotAssembled : public InputError {
 public:
  using InputError::InputError;
};

std::string instance_symbol(const Module& module, const std::string& kernel) {
  for (const Variable& variable : module.variables) {
    if (variable.name == kInstanceVariable && !variable.relocations.empty())
      return variable.relocations.front().symbol;
  }
  return kernel;
}

/// The number that stands just before `unit`, or zero.
uint32_t figure_before(std::string_view log, std::string_view unit) {
  const size_t end = log.find(unit);
  if (end == std::string_view::npos || end == 0) return 0;
  const size_t start = log.find_last_not_of("0123456789", end - 1) + 1;
  return static_cast<uint32_t>(parse_unsigned(log.substr(start, end - start)).value_or(0));
}

/// A compiler that is newer than the toolkit writes its own version, though it seldom uses what is new in it.
std::optional<std::string> with_known_version(std::string ptx, const ProcessResult& refusal) {
  constexpr std::string_view kBefore = "current version is '";
  const size_t known = refusal.output.find(kBefore);
  const size_t directive = ptx.find(".version");
  if (refusal.succeeded || known == std::string::npos || directive == std::string::npos) return std::nullopt;
  const std::string rest = refusal.output.substr(known + kBefore.size());
  return ptx.replace(directive, ptx.find('\n', directive) - directive,
                     ".version " + rest.substr(0, rest.find('\'')));
}

struct Assembly {
  const std::string* ptx;
  std::string file;
  std::vector<std::string> command;
};

/// The log of ptxas, a NUL, and the cubin.
std::string run_ptxas(Assembly job) {
  const TemporaryFolder scratch;
  const std::string input = scratch.path() / "kernel.ptx";
  write_file(input, *job.ptx);
  job.command.insert(job.command.end(), {input, "-o", scratch.path() / "kernel.cubin"});
  ProcessResult result = run_tool(job.command, scratch);
  if (const std::optional<std::string> older = with_known_version(*job.ptx, result)) {
    write_file(input, *older);
    result = run_tool(job.command, scratch);
  }
  if (result.succeeded) return result.output + '\0' + read_file(job.command.back(), kMaxCubinBytes);
  boost::algorithm::replace_all(result.output, input, job.file);
  throw NotAssembled("{} does not compile:\n{}", job.file, trim(result.output));
}

/// Whether this process has asked for so many of a module's kernels that it pays to assemble all at once.
bool is_much_used(const std::string& module_key, const std::string& symbol) {
  constexpr size_t kMostSingleKernels = 4;
  static std::mutex mutex;
  static std::map<std::string, std::set<std::string>> singles;
  const std::scoped_lock lock(mutex);
  std::set<std::string>& symbols = singles[module_key];
  if (symbols.size() < kMostSingleKernels) symbols.insert(symbol);
  return !symbols.contains(symbol);
}

/// As run_ptxas(), for the kernel and perhaps the others of its module.
std::string log_and_cubin_of(Assembly job, const std::string& symbol, bool for_program) {
  const std::string key = digest("cubin " + join(job.command) + find_toolkit().identity + *job.ptx);
  if (for_program || is_much_used(key, symbol)) {
    std::string whole = cached(key, [&]() -> std::string {
      try {
        return run_ptxas(job);
      } catch (const NotAssembled&) {
        return "";  // The fault may be another kernel's.
      }
    });
    if (!whole.empty()) return whole;
  }
  job.command.insert(job.command.end(), {"-e", symbol});
  return cached(key + " of " + symbol, [&] { return run_ptxas(job); });
}

KernelResources resources_of(const std::string& symbol, std::string_view log) {
  const size_t start = log.find(fmt::format("Compiling entry function '{}'", symbol));
  if (start == std::string::npos) throw InputError("ptxas reported nothing of '{}':\n{}", symbol, log);
  const std::string_view own = log.substr(start, log.find('\n', log.find(": Used ", start)) - start);
  return {static_cast<int>(figure_before(own, " registers")), figure_before(own, " bytes smem"),
          figure_before(own, " bytes spill stores"), figure_before(own, " bytes spill loads"),
          figure_before(own, " bytes stack frame")};
}

/// PTX for a newer GPU, or for one architecture alone, assembles only for its own target.
std::string assembly_target(const Module& module, int architecture, std::vector<std::string>& warnings) {
  const std::string_view target = module.target;
  const size_t first_digit = std::min(target.find_first_of("0123456789"), target.size());
  const std::string_view digits =
      target.substr(first_digit, target.find_last_of("0123456789") + 1 - first_digit);
  const int64_t wanted = parse_integer(digits).value_or(0);
  if (wanted == architecture) return module.target;
  if (wanted < architecture && !target.ends_with('a')) return fmt::format("sm_{}", architecture);
  warnings.push_back(
      fmt::format("the PTX is for {}, which a real sm_{} GPU would refuse to run", target, architecture));
  return module.target;
}

void add_machine_code(CompiledKernel& kernel) {
  try {
    kernel.machine_code = std::make_shared<const MachineCode>(
        read_machine_code(disassemble(kernel.cubin), kernel.function->name, kernel.architecture));
  } catch (const InputError& error) {
    kernel.warnings.push_back(
        fmt::format("{}, so instructions are estimated from the PTX, in its order and without spills. Expect "
                    "too long a time",
                    error.what()));
  }
}

CompiledKernel assemble(const std::shared_ptr<const Module>& module, const KernelSource& source,
                        const std::string& ptx, const std::string& kernel, int architecture,
                        bool for_program) {
  CompiledKernel compiled{.module = module,
                          .function = &select_kernel(*module, kernel, source.name),
                          .source_file = source.name,
                          .architecture = architecture,
                          .max_registers = source.max_registers};
  const std::string& symbol = compiled.function->name;
  compiled.name = readable_name(symbol);
  if (find_toolkit().ptxas.empty()) {
    assembly_target(*module, architecture, compiled.warnings);
    compiled.warnings.emplace_back(
        "no CUDA toolkit was found, so registers and instructions are estimated from the PTX, without "
        "spills. Expect too long a time, and perhaps another occupancy");
    return compiled;
  }
  Assembly job{&ptx, module->name};
  job.command = {find_toolkit().ptxas, "-v", "-lineinfo",
                 "-arch=" + assembly_target(*module, architecture, compiled.warnings)};
  if (source.max_registers) job.command.push_back(fmt::format("-maxrregcount={}", *source.max_registers));
  const std::string made = log_and_cubin_of(job, symbol, for_program);
  const size_t log_end = made.find('\0');
  compiled.resources = resources_of(symbol, std::string_view(made).substr(0, log_end));
  compiled.cubin = made.substr(log_end + 1);
  add_machine_code(compiled);
  return compiled;
}

}  // namespace

CompiledKernel compile_kernel(const KernelSource& source, const std::string& kernel, int architecture) {
  const std::string ptx = to_ptx(source, kernel, architecture);
  const auto module =
      std::make_shared<Module>(parse_module(ptx, is_ptx(source) ? source.name : source.name + " (as PTX)"));
  CompiledKernel compiled =
      assemble(module, source, ptx, instance_symbol(*module, kernel), architecture, false);
  if (!is_ptx(source)) compiled.source_text = std::make_shared<const std::string>(source.text);
  return compiled;
}

CompiledKernel assemble_kernel(const std::shared_ptr<const Module>& module, const KernelSource& source,
                               const std::string& ptx, const std::string& kernel, int architecture) {
  return assemble(module, source, ptx, kernel, architecture, true);
}

}  // namespace memwarp::ptx
