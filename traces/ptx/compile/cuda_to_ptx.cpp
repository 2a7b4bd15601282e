#include "traces/ptx/compile/cuda_to_ptx.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <set>

#include "common/error.hpp"
#include "common/text.hpp"
#include "traces/ptx/compile/cache.hpp"
#include "traces/ptx/compile/macros.hpp"
#include "traces/ptx/compile/nvrtc.hpp"
#include "traces/ptx/compile/toolkit.hpp"
#include "traces/ptx/parse/module.hpp"

namespace memwarp::ptx {
namespace {

/// Gathers the text of the user's headers, so that the cache notices when one of them changes.
class IncludeScanner {
 public:
  explicit IncludeScanner(std::vector<fs::path> folders) : folders_(std::move(folders)) {}

  /// False if some header is named by a macro, and so cannot be followed.
  bool scan(const std::string& text, const fs::path& own_folder, std::string& key) {
    for (const std::string& line : split(text, '\n')) {
      if (!line.starts_with('#')) continue;
      std::string_view rest = trim(std::string_view(line).substr(1));
      if (!rest.starts_with("include")) continue;
      rest = trim(rest.substr(std::string_view("include").size()));
      if (!rest.starts_with('"') && !rest.starts_with('<')) return false;
      const std::string_view name = rest.substr(1, rest.find_first_of("\">", 1) - 1);
      if (!follow(own_folder / name, key)) return false;
      for (const fs::path& folder : folders_) {
        if (!follow(folder / name, key)) return false;
      }
    }
    return true;
  }

 private:
  bool follow(const fs::path& path, std::string& key) {
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored) || !seen_.insert(fs::canonical(path, ignored)).second)
      return true;
    const std::string text = read_text_file(path, kMaxSourceBytes);
    key += fmt::format("\n{} {}\n{}", path.string(), text.size(), text);
    return scan(text, path.parent_path(), key);
  }

  std::vector<fs::path> folders_;
  std::set<fs::path> seen_;
};

/// The output is what nvcc made, if it succeeded.
ProcessResult run_nvcc(const KernelSource& source, const std::vector<fs::path>& folders,
                       const std::string& target, const std::vector<std::string>& options) {
  const TemporaryFolder scratch;
  const fs::path input = scratch.path() / "source.cu";
  const fs::path output = scratch.path() / "output";
  write_file(input, with_macros(source));
  std::vector<std::string> command{find_toolkit().nvcc,
                                   "-lineinfo",
                                   "-std=c++20",
                                   "-w",
                                   "--expt-relaxed-constexpr",
                                   fmt::format("-gencode=arch={0},code={0}", target),
                                   "-o",
                                   output,
                                   input};
  command.insert(command.end(), options.begin(), options.end());
  // For the same reason, folders are reached through links with plain names.
  for (size_t index = 0; index < folders.size(); ++index) {
    const fs::path link = scratch.path() / fmt::format("include{}", index);
    fs::create_directory_symlink(folders[index], link);
    command.push_back("-I" + link.string());
  }
  ProcessResult result = run_process(command);
  if (result.succeeded) result.output = read_text_file(output, kMaxSourceBytes);
  for (size_t index = 0; index < folders.size() && !result.output.starts_with("\177ELF"); ++index) {
    const std::string link = (scratch.path() / fmt::format("include{}/", index)).string();
    const std::string folder = (folders[index] / "").string();
    boost::algorithm::replace_all(result.output, link, folder);
  }
  return result;
}

std::string compile(const KernelSource& source, const std::vector<fs::path>& folders,
                    const std::string& target) {
  const Toolkit& toolkit = find_toolkit();
  ProcessResult result{.output = "the CUDA toolkit has neither NVRTC nor nvcc"};
  if (!toolkit.nvrtc.empty()) {
    std::vector<std::string> options{"-arch=" + target, "-lineinfo", "-std=c++20", "-w"};
    for (const fs::path& folder : folders) options.push_back("-I" + folder.string());
    result = compile_with_nvrtc(fs::path(source.name).filename(), with_macros(source), options);
  }
  if (!result.succeeded && !toolkit.nvcc.empty()) result = run_nvcc(source, folders, target, {"-ptx"});
  if (!result.succeeded) throw InputError("{} does not compile:\n{}", source.name, trim(result.output));
  return result.output;
}

/// Only the target "90a" has the instructions that Hopper alone runs.
std::string architecture_name(int architecture) {
  return fmt::format("{}{}", architecture, architecture == 90 ? "a" : "");
}

using Compile = std::function<std::string(const std::vector<fs::path>& folders, const std::string& target)>;

std::string compile_once(const char* kind, const KernelSource& source, int architecture,
                         const Compile& make) {
  std::vector<fs::path> folders;
  if (source.is_file) folders.push_back(fs::absolute(source.name).parent_path());
  for (const std::string& folder : source.include_folders) folders.push_back(fs::absolute(folder));
  const std::string target = "compute_" + architecture_name(architecture);
  const auto produce = [&] { return make(folders, target); };
  std::string key = fmt::format("{} {} {}\n{}{}", kind, target, find_toolkit().identity,
                                embedded_standard_headers().front().text, with_macros(source));
  if (!folders.empty() && !IncludeScanner(folders).scan(source.text, folders.front(), key)) return produce();
  return cached(key, produce);
}

}  // namespace

bool is_ptx(const KernelSource& source) { return lower_case(source.name).ends_with(".ptx"); }

std::string to_ptx(const KernelSource& source, const std::string& kernel, int architecture) {
  if (is_ptx(source)) return source.text;
  KernelSource instantiated = source;
  if (kernel.find('<') != std::string::npos) {
    instantiated.text +=
        fmt::format("\n#line 1 \"--kernel\"\n__device__ void* {} = (void*)&{};\n", kInstanceVariable, kernel);
  }
  return compile_once("ptx", instantiated, architecture, [&](const auto& folders, const std::string& target) {
    return compile(instantiated, folders, target);
  });
}

std::string compile_program(const KernelSource& source, int architecture, const fs::path& runtime) {
  if (find_toolkit().nvcc.empty())
    throw InputError("{}: a program needs nvcc, which the CUDA toolkit lacks", source.name);
  return compile_once("program", source, architecture, [&](const auto& folders, const std::string& target) {
    const TemporaryFolder scratch;
    fs::create_symlink(runtime, scratch.path() / "libcudart.so");
    const ProcessResult result = run_nvcc(source, folders, target,
                                          {"-O2", "--extended-lambda", "-cudart=none", "-cudadevrt=none",
                                           "-L" + scratch.path().string(), "-lcudart"});
    if (result.succeeded) return result.output;
    const bool lacks_function = result.output.find("undefined reference to `cu") != std::string::npos;
    throw InputError(
        "{} does not compile:\n{}{}", source.name, trim(result.output),
        lacks_function ? "\nMemwarp has only a part of the CUDA runtime, and none of the libraries, such as "
                         "cuBLAS, whose kernels have no PTX. Put a kernel of your own in that call's place"
                       : "");
  });
}

}  // namespace memwarp::ptx
