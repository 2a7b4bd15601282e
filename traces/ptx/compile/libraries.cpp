#include "traces/ptx/compile/libraries.hpp"

#include <algorithm>

#include "common/process.hpp"
#include "common/text.hpp"
#include "traces/ptx/compile/toolkit.hpp"

namespace memwarp::ptx {
namespace {

bool holds_any(std::string_view text, std::initializer_list<std::string_view> pieces) {
  return std::ranges::any_of(pieces,
                             [&](std::string_view piece) { return text.find(piece) != std::string::npos; });
}

}  // namespace

bool is_installed_header(const fs::path& path) {
  static const std::vector<std::string> roots = [] {
    std::vector<std::string> found{"/usr/include/", "/usr/lib/gcc/"};
    for (const fs::path& folder : find_toolkit().include_folders)
      found.push_back(fs::weakly_canonical(folder) / "");
    return found;
  }();
  std::error_code ignored;
  const std::string real = fs::weakly_canonical(path, ignored);
  return holds_any(real, {"-packages/torch/include/", "-packages/nvidia/"}) ||
         std::ranges::any_of(roots, [&](const std::string& root) { return real.starts_with(root); });
}

bool is_library_source(const std::string& name) {
  // NVRTC's built-in header is no file, and PTX from elsewhere names a toolkit that is not here.
  return holds_any(name, {"__nv_nvrtc", "/targets/", "include/cutlass/", "include/cute/", "include/cccl/",
                          "/cub/cub/", "/thrust/thrust/", "/triton/language/"}) ||
         is_installed_header(name);
}

bool misses_pytorch(std::string_view log) {
  return holds_any(log, {"fatal error: torch/", "fatal error: ATen/", "fatal error: c10/",
                         "fatal error: 'torch/", "fatal error: 'ATen/", "fatal error: 'c10/"});
}

std::vector<fs::path> pytorch_include_folders() {
  // Importing PyTorch to ask it would take seconds. Its headers include those of cuBLAS and its kin.
  constexpr const char* kScript = R"(
import importlib.util, pathlib, sysconfig
torch = pathlib.Path(importlib.util.find_spec("torch").origin).parent
print(torch / "include", torch / "include/torch/csrc/api/include", sysconfig.get_path("include"), sep="\n")
for library in ("cublas", "cusparse", "cusolver", "cu13"):
    print(torch.parent / "nvidia" / library / "include")
)";
  const std::string python = find_python();
  const ProcessResult found = python.empty() ? ProcessResult{} : run_process({python, "-c", kScript});
  std::vector<fs::path> folders;
  for (const std::string& line : split(found.succeeded ? found.output : "", '\n')) {
    std::error_code ignored;
    if (fs::is_directory(line, ignored)) folders.emplace_back(line);
  }
  return folders;
}

}  // namespace memwarp::ptx
