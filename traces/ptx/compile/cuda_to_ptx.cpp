#include "traces/ptx/compile/cuda_to_ptx.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/process.hpp"
#include "common/text.hpp"
#include "traces/ptx/compile/cache.hpp"
#include "traces/ptx/compile/compiled_files.hpp"
#include "traces/ptx/compile/libraries.hpp"
#include "traces/ptx/compile/macros.hpp"
#include "traces/ptx/compile/nvcc.hpp"
#include "traces/ptx/compile/nvrtc.hpp"
#include "traces/ptx/compile/toolkit.hpp"

namespace memwarp::ptx {
namespace {

/// Only a target such as "90a" has the instructions that its architecture alone runs.
std::string architecture_name(int architecture) {
  return fmt::format("{}{}", architecture, architecture >= 90 ? "a" : "");
}

/// It is named by its place in Memwarp's own tree.
bool is_built_in(const KernelSource& source) {
  return !source.is_file && source.name.find('/') != std::string::npos;
}

CompileJob job_for(const KernelSource& source, const std::string& kernel, int architecture) {
  CompileJob job{source, "compute_" + architecture_name(architecture)};
  if (!is_built_in(source)) job.own_folder = fs::absolute(source.name).parent_path();
  for (const std::string& folder : source.include_folders)
    job.include_folders.push_back(fs::absolute(folder));
  if (kernel.find('<') != std::string::npos) {
    job.source.text +=
        fmt::format("\n#line 1 \"--kernel\"\n__device__ void* {} = (void*)&{};\n", kInstanceVariable, kernel);
  }
  return job;
}

Compilation compile_extension(CompileJob job) {
  job.late_folders = pytorch_include_folders();
  if (job.late_folders.empty())
    throw InputError(
        "{} includes PyTorch's headers, and '{}' has no PyTorch. Set MEMWARP_PYTHON to a Python that has",
        job.source.name, find_python());
  // A PyTorch for the CPU lacks one generated header of those for CUDA.
  return compile_with_nvcc(
      job, {"-ptx", "-DTORCH_EXTENSION_NAME=extension", "-DC10_CUDA_NO_CMAKE_CONFIGURE_FILE"});
}

/// What a compiler made, and from which headers.
struct Product {
  Compilation compilation;
  FileSet headers;
};

class CachedCompiler {
 public:
  explicit CachedCompiler(CompileJob job) : job_(std::move(job)) {
    if (find_toolkit().ptxas.empty())
      throw InputError(
          "{}: no CUDA toolkit found. pip installs one with Memwarp, and './dev build' does too; or set "
          "MEMWARP_CUDA_HOME to the folder that holds bin/ptxas",
          job_.source.name);
  }

  std::string ptx() const {
    return once("ptx", [&] {
      const Toolkit& toolkit = find_toolkit();
      if (toolkit.nvrtc.empty() && toolkit.nvcc.empty())
        throw InputError("{}: the CUDA toolkit has neither NVRTC nor nvcc", job_.source.name);
      const bool has_flags = !environment_.flags.empty() && !is_built_in(job_.source);
      const bool has_nvcc =
          !toolkit.nvcc.empty() && (environment_.has_host_compiler || toolkit.nvrtc.empty());
      if (!has_nvcc || (!toolkit.nvrtc.empty() && !has_flags)) {
        Product product = describe(compile_with_nvrtc(job_));
        if (!environment_.has_host_compiler && !product.compilation.succeeded)
          product.compilation.log += "Host code and most standard headers need g++, which is not on PATH";
        if (!has_nvcc || (product.compilation.succeeded && !nvcc_may_differ(product))) return product;
      }
      Compilation compilation = compile_with_nvcc(job_, {"-ptx"});
      if (misses_pytorch(compilation.log)) compilation = compile_extension(job_);
      return describe(std::move(compilation));
    });
  }

  std::string program(const fs::path& runtime) const {
    return once("program", [&] {
      const TemporaryFolder scratch;
      fs::create_symlink(runtime, scratch.path() / "libcudart.so");
      std::vector<std::string> options{"-O2",
                                       "--extended-lambda",
                                       "-cudart=none",
                                       "-cudadevrt=none",
                                       "-L" + scratch.path().string(),
                                       "-lcudart",
                                       "-Xlinker=--allow-shlib-undefined"};
      // nvcc includes the runtime's header before the source, which the other macros are put in front of.
      if (std::ranges::any_of(job_.source.defines, [](const std::string& define) {
            return define.starts_with("CUDA_API_PER_THREAD_DEFAULT_STREAM");
          }))
        options.emplace_back("--default-stream=per-thread");
      Product product = describe(compile_with_nvcc(job_, options));
      if (std::string& log = product.compilation.log;
          log.find("undefined reference to `cu") != std::string::npos) {
        log +=
            "Memwarp has only a part of the CUDA runtime, and none of the libraries, such as cuBLAS, whose "
            "kernels have no PTX. Put a kernel of your own in that call's place";
      }
      return product;
    });
  }

 private:
  /// An entry of the cache is the set of headers, followed by the output.
  std::string once(const char* kind, const std::function<Product()>& compile) const {
    std::string key = fmt::format("{} {} {} {}\n{}\n", kind, job_.debug_flag, job_.target,
                                  find_toolkit().identity, job_.own_folder.string());
    for (const fs::path& folder : job_.include_folders) key += folder.string() + '\n';
    if (!is_built_in(job_.source) || find_toolkit().nvrtc.empty() || !environment_.flags.empty())
      key += environment_.identity;
    key += embedded_standard_headers().front().text;
    const auto produce = [&] {
      const auto [compilation, headers] = compile();
      if (!compilation.succeeded) note_compiled(headers);
      require_macros_kept(job_.source, compilation.log);
      if (!compilation.succeeded)
        throw InputError("{} does not compile:\n{}", job_.source.name, trim(compilation.log));
      return headers.to_text() + compilation.output;
    };
    const auto is_current = [](std::string_view entry) { return !FileSet::take_from(entry).first_change(); };
    const std::string entry = cached(key + with_macros(job_.source), produce, is_current);
    std::string_view output = entry;
    note_compiled(FileSet::take_from(output));
    return std::string(output);
  }

  Product describe(Compilation compilation) const {
    FileSet set{.names = compilation.stand_ins};
    for (const std::string& header : compilation.headers) set.add_header(header, start_);
    if (!is_built_in(job_.source)) {
      for (const std::string& file : environment_.files) set.add_header(file, start_);
      // The source has its place in the key, and a command keeps to the text that it first read.
      if (const auto own = set.files.find(job_.source_path());
          own != set.files.end() && own->second != FileSet::kUnknownVersion)
        set.files.erase(own);
      set.folders.insert({job_.own_folder, "/usr/local/include"});
      set.folders.insert(job_.include_folders.begin(), job_.include_folders.end());
      set.folders.insert(environment_.folders.begin(), environment_.folders.end());
      set.add_tested_names(with_macros(job_.source));
      set.namesakes = set.find_namesakes();
    }
    return {std::move(compilation), std::move(set)};
  }

  /// NVRTC takes Memwarp's stand-in for a header before a user's of that name, and knows nothing of CPATH.
  bool nvcc_may_differ(const Product& product) const {
    return std::ranges::any_of(product.headers.namesakes, [&](const std::string& path) {
      const auto holds_it = [&](const fs::path& folder) { return path.starts_with(folder.native()); };
      return product.compilation.stand_ins.contains(fs::path(path).filename()) ||
             (!product.compilation.headers.contains(path) &&
              std::ranges::any_of(environment_.folders, holds_it));
    });
  }

  CompileJob job_;
  CompilerEnvironment environment_;
  fs::file_time_type start_ = fs::file_time_type::clock::now();
};

}  // namespace

bool is_ptx(const KernelSource& source) { return lower_case(source.name).ends_with(".ptx"); }

std::string to_ptx(const KernelSource& source, const std::string& kernel, int architecture) {
  if (source.is_file) note_compiled(source.name);
  if (is_ptx(source)) return source.text;
  return CachedCompiler(job_for(source, kernel, architecture)).ptx();
}

std::string to_debug_ptx(const KernelSource& source, const std::string& kernel, int architecture) {
  if (is_ptx(source)) return source.text;
  CompileJob job = job_for(source, kernel, architecture);
  job.debug_flag = "-G";
  try {
    return CachedCompiler(std::move(job)).ptx();
  } catch (const InputError&) {
    return {};
  }
}

std::string compile_program(const KernelSource& source, int architecture, const fs::path& runtime) {
  if (find_toolkit().nvcc.empty())
    throw InputError("{}: a program needs nvcc, which the CUDA toolkit lacks", source.name);
  if (!CompilerEnvironment().has_host_compiler)
    throw InputError("{}: a program needs g++, which is not on PATH", source.name);
  if (source.is_file) note_compiled(source.name);
  return CachedCompiler(job_for(source, "", architecture)).program(runtime);
}

}  // namespace memwarp::ptx
