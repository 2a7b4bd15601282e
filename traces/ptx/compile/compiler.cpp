#include "traces/ptx/compile/compiler.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "common/error.hpp"
#include "common/process.hpp"
#include "common/text.hpp"
#include "traces/ptx/compile/cache.hpp"
#include "traces/ptx/compile/cuda_to_ptx.hpp"
#include "traces/ptx/compile/names.hpp"
#include "traces/ptx/compile/toolkit.hpp"

namespace memwarp::ptx {
namespace {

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

/// Sets the kernel's resources and cubin.
void assemble(const std::string& ptx, const std::string& file, const std::string& target,
              std::optional<int> max_registers, CompiledKernel& kernel) {
  const std::string& symbol = kernel.function->name;
  std::vector<std::string> command{find_toolkit().ptxas, "-v", "-arch=" + target, "-e", symbol};
  if (max_registers) command.push_back(fmt::format("-maxrregcount={}", *max_registers));
  const std::string log_and_cubin = cached("cubin " + join(command) + find_toolkit().identity + ptx, [&] {
    const TemporaryFolder scratch;
    const std::string input = scratch.path() / "kernel.ptx";
    write_file(input, ptx);
    command.insert(command.end(), {input, "-o", scratch.path() / "kernel.cubin"});
    ProcessResult result = run_process(command);
    if (const std::optional<std::string> older = with_known_version(ptx, result)) {
      write_file(input, *older);
      result = run_process(command);
    }
    if (result.succeeded) return result.output + '\0' + read_text_file(command.back(), kMaxSourceBytes);
    boost::algorithm::replace_all(result.output, input, file);
    throw InputError("{} does not compile:\n{}", file, trim(result.output));
  });
  const std::string log = log_and_cubin.substr(0, log_and_cubin.find('\0'));
  kernel.cubin = log_and_cubin.substr(log.size() + 1);
  const size_t start = log.find(fmt::format("Compiling entry function '{}'", symbol));
  if (start == std::string::npos) throw InputError("ptxas reported nothing of '{}':\n{}", symbol, log);
  const std::string_view own =
      std::string_view(log).substr(start, log.find('\n', log.find(": Used ", start)) - start);
  kernel.resources = {static_cast<int>(figure_before(own, " registers")), figure_before(own, " bytes smem"),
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

}  // namespace

CompiledKernel compile_kernel(const KernelSource& source, const std::string& kernel, int architecture) {
  const std::string ptx = to_ptx(source, kernel, architecture);
  const auto module =
      std::make_shared<Module>(parse_module(ptx, is_ptx(source) ? source.name : source.name + " (as PTX)"));
  return assemble_kernel(module, source, ptx, instance_symbol(*module, kernel), architecture);
}

CompiledKernel assemble_kernel(const std::shared_ptr<const Module>& module, const KernelSource& source,
                               const std::string& ptx, const std::string& kernel, int architecture) {
  CompiledKernel compiled{.module = module,
                          .function = &select_kernel(*module, kernel, source.name),
                          .source_file = source.name,
                          .architecture = architecture};
  compiled.name = source_name(compiled.function->name);
  const std::string target = assembly_target(*module, architecture, compiled.warnings);
  assemble(ptx, module->name, target, source.max_registers, compiled);
  return compiled;
}

}  // namespace memwarp::ptx
