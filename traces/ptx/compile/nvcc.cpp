#include "traces/ptx/compile/nvcc.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cstdlib>

#include "common/error.hpp"
#include "common/inputs.hpp"
#include "common/text.hpp"
#include "traces/ptx/compile/macros.hpp"
#include "traces/ptx/compile/run_tool.hpp"
#include "traces/ptx/compile/toolkit.hpp"
#include "traces/ptx/parse/module.hpp"

namespace memwarp::ptx {
namespace {

std::string variable_value(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// Any word may be a path. One that is not costs only a look. A file of options holds more words.
void add_paths_in(const std::string& flags, bool follows_files, CompilerEnvironment& environment) {
  constexpr uint64_t kMaxOptionsBytes = 1 << 20;
  std::vector<std::string> words;
  boost::algorithm::split(words, flags, boost::algorithm::is_any_of(" \t\r\n,=\"'"));
  for (std::string& word : words) {
    for (const std::string_view flag : {"-I", "-isystem", "-iquote", "-idirafter", "@"}) {
      if (word.starts_with(flag)) word.erase(0, flag.size());
    }
    if (word.empty() || word.starts_with('-')) continue;
    std::error_code ignored;
    if (!fs::is_regular_file(word, ignored)) {
      environment.folders.push_back(fs::absolute(word));
      continue;
    }
    environment.files.insert(fs::absolute(word));
    const OwnFiles own;
    if (follows_files && flags.find("-opt") != std::string::npos &&
        fs::file_size(word, ignored) <= kMaxOptionsBytes)
      add_paths_in(read_file(word, kMaxOptionsBytes), false, environment);
  }
}

/// The files in rules for Make, as GCC writes them.
std::vector<std::string> prerequisites(std::string_view rules) {
  std::vector<std::string> words(1);
  for (size_t at = 0; at < rules.size(); ++at) {
    const std::string_view pair = rules.substr(at, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "\\:" || pair == "$$") {
      words.back() += rules[++at];
    } else if (rules[at] == ' ' || rules[at] == '\n' || pair == "\\\n") {
      words.emplace_back();
    } else {
      words.back() += rules[at];
    }
  }
  std::erase_if(words, [](const std::string& word) { return word.empty() || word.ends_with(':'); });
  return words;
}

/// nvcc passes its arguments through a shell, so it is shown an oddly named folder by a link.
class NvccRun {
 public:
  explicit NvccRun(const CompileJob& job) : job_(&job) {}

  Compilation compile(const std::vector<std::string>& options) {
    std::vector<std::string> command{find_toolkit().nvcc,
                                     job_->debug_flag,
                                     "-std=c++20",
                                     "-Xcudafe=-w",
                                     kMixedToolkit,
                                     "--expt-relaxed-constexpr",
                                     fmt::format("-gencode=arch={0},code={0}", job_->target),
                                     "-o",
                                     file("output"),
                                     file("source.cu")};
    command.insert(command.end(), options.begin(), options.end());
    for (const fs::path& folder : job_->include_folders) command.push_back("-I" + link_to(folder));
    for (const fs::path& folder : job_->late_folders)
      command.push_back("-Xcompiler=-idirafter," + link_to(folder));
    const std::string including = text_that_includes_source();
    write_file(file("source.cu"), including.empty() ? with_macros(job_->source) : including);
    if (including.empty() && !job_->own_folder.empty())
      command.push_back("-Xcompiler=-iquote," + link_to(job_->own_folder));

    // The preprocessor adds to these lists in each of its passes. nvcc's own -M would count a #line's file.
    write_file(file("rules"), "");
    write_file(file("headers"), "");
    // GCC would end the path at a space.
    const FileHandle rules = open_for_reading(file("rules"));
    const ProcessResult run = run_tool(command, scratch_,
                                       {"SUNPRO_DEPENDENCIES=" + path_of_open_file(rules).string(),
                                        "CC_PRINT_HEADERS=1", "CC_PRINT_HEADERS_FILE=" + file("headers")});
    Compilation result{run.succeeded, without_links(run.output)};
    if (!including.empty()) boost::algorithm::replace_all(result.log, job_->source_path(), job_->source.name);
    if (run.succeeded) result.output = read_file(file("output"), kMaxSourceBytes);
    if (!result.output.starts_with("\177ELF")) result.output = without_links(result.output);
    result.headers = headers_read();
    if (run.succeeded && result.headers.empty())
      throw InputError("{}: nvcc's host compiler does not tell which headers it read. Use GCC or Clang",
                       job_->source.name);
    return result;
  }

 private:
  std::string file(const std::string& name) const { return scratch_.path() / name; }

  std::string link_to(const fs::path& folder) {
    const auto is_plain = boost::algorithm::is_alnum() || boost::algorithm::is_any_of("/._-+");
    if (std::ranges::all_of(folder.native(), is_plain)) return folder;
    std::string link = file(fmt::format("include{}", links_.size()));
    fs::create_directory_symlink(folder, link);
    links_.emplace_back(link + "/", folder / "");
    return link;
  }

  std::string without_links(std::string text) const {
    for (const auto& [link, folder] : links_) boost::algorithm::replace_all(text, link, folder);
    return text;
  }

  /// Only in its own place does a file find headers exactly as it would for nvcc. Empty if the text is not
  /// that of a file in UTF-8, with perhaps more at its end.
  std::string text_that_includes_source() const {
    const KernelSource& source = job_->source;
    std::error_code ignored;
    if (!source.is_file || !fs::is_regular_file(source.name, ignored) ||
        job_->source_path().find_first_of("\"\n\\") != std::string::npos)
      return {};
    const OwnFiles own;
    const std::string on_disk = read_text_file(source.name, kMaxSourceBytes);
    const bool is_utf8 = read_file(source.name, kMaxSourceBytes).ends_with(on_disk);
    if (!is_utf8 || !source.text.starts_with(on_disk)) return {};
    const std::string rest = source.text.substr(on_disk.size());
    if (!rest.empty() && !rest.starts_with('\n') && !on_disk.ends_with('\n')) return {};
    return fmt::format("{}#include \"{}\"\n{}\n", macro_definitions(source), job_->source_path(), rest);
  }

  std::set<std::string> headers_read() const {
    std::vector<std::string> names = prerequisites(read_file(file("rules"), kMaxSourceBytes));
    std::ranges::copy(split(read_file(file("headers"), kMaxSourceBytes), '\n'), std::back_inserter(names));
    std::set<std::string> headers;
    for (const std::string& name : names) {
      if (name.empty()) continue;
      const std::string path = fs::absolute(without_links(name));
      if (!path.starts_with(scratch_.path().native())) headers.insert(path);
    }
    return headers;
  }

  const CompileJob* job_;
  TemporaryFolder scratch_;
  std::vector<std::pair<std::string, std::string>> links_;
};

}  // namespace

CompilerEnvironment::CompilerEnvironment() {
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVRTC_APPEND_FLAGS", "CUDAFE_FLAGS",
                           "NVVM_FLAGS", "PTXAS_FLAGS", "SYSTEM_INCLUDES", "INCLUDES"}) {
    const std::string value = variable_value(name);
    if (trim(value).empty()) continue;
    flags += fmt::format("{}={}\n", name, value);
    add_paths_in(value, true, *this);
  }
  for (const char* name : {"CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"}) {
    if (variable_value(name).empty()) continue;
    identity += name;
    for (const std::string& folder : split(variable_value(name), ':')) {
      folders.push_back(folder.empty() ? fs::current_path() : fs::absolute(folder));
      identity += ":" + folders.back().string();
    }
  }
  if (!flags.empty()) identity += flags + fs::current_path().string();
  for (const char* name :
       {"NVCC_CCBIN", "NV_NVVM_VERSION", "GCC_EXEC_PREFIX", "COMPILER_PATH", "LIBRARIES", "LIBRARY_PATH",
        "SOURCE_DATE_EPOCH", "MEMWARP_PYTHON", "VIRTUAL_ENV", "CONDA_PREFIX"})
    identity += fmt::format("\n{}={}", name, variable_value(name));
  const std::string chosen = variable_value("NVCC_CCBIN");
  const std::string name = chosen.empty() ? "gcc" : chosen;
  std::error_code ignored;
  const fs::path host = fs::canonical(find_in_folders(name, program_folders()), ignored);
  has_host_compiler = !host.empty() || !chosen.empty() || !flags.empty();
  identity += fmt::format("\n{} {}", host.string(), fs::file_size(host, ignored));
}

Compilation compile_with_nvcc(const CompileJob& job, const std::vector<std::string>& options) {
  return NvccRun(job).compile(options);
}

}  // namespace memwarp::ptx
